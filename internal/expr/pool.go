package expr

import (
	"runtime"
	"sync"
)

// maxVMs bounds how many expressions, and how many code nodes, run at once. One workflow gets half, which is
// enough for it to use every core.
var maxVMs = max(8, 2*runtime.GOMAXPROCS(0))

var (
	expressionQueue = newQueue(maxVMs)
	codeQueue       = newQueue(maxVMs)
	vms             pool
)

// pool holds the VMs that are not in use.
type pool struct {
	mu   sync.Mutex
	idle []*vm
}

// take returns a VM that has been reset. It prefers the one used last, whose memory the processor may still have cached.
func (p *pool) take(withLuxon bool) (m *vm, err error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		m, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if m == nil {
		if m, err = newVM(); err != nil {
			return nil, err
		}
	}
	if err := m.reset(withLuxon); err != nil {
		m.js.Close()
		return nil, err
	}
	return m, nil
}

func (p *pool) put(m *vm) {
	m.js.Shrink()
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) >= 2*maxVMs {
		m.js.Close()
		return
	}
	p.idle = append(p.idle, m)
}
