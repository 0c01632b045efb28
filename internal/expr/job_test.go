package expr

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestACancelledScriptLeavesItsQueueAndItsEnv(t *testing.T) {
	for name, ahead := range map[string]int{"while it waits": 1, "while it runs": 0} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSlowTasks(t, 1)
				s.add("other", ahead)
				ctx, cancel := context.WithCancel(t.Context())
				lines := 0
				env := &Env{Workflow: "cancelled", Item: []byte("{}"), Print: func(string) {
					lines++
					cancel()
				}}
				if ahead > 0 {
					cancel()
				}
				e := &evaluation{script: &script{program: "() => { console.log('begun'); for (;;); }"}, env: env}
				if _, err := e.run(ctx, s.queue, codeTime, "runCode"); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
				if ahead > 0 {
					s.endOne("other")
				}
				s.want(map[string]int{}, 0)
				abandoned.mu.Lock()
				defer abandoned.mu.Unlock()
				if lines != 1-ahead || abandoned.byWorkflow["cancelled"] != 0 {
					t.Errorf("it logged %d lines, and %v have yet to stop", lines, abandoned.byWorkflow)
				}
			})
		})
	}
}

func TestAJobThatIsHaltedBeforeItHasAVMRunsNothing(t *testing.T) {
	j := newJob(&evaluation{script: &script{program: "for (;;);"}, env: &Env{}}, "runCode")
	j.halt()
	if o := j.execute(); o != (outcome{}) {
		t.Errorf("got %+v", o)
	}
}
