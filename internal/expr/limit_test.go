package expr

import (
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheLimitCountsProcessorTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		quarterOfACore := func() time.Duration { return checkInterval / 4 }
		o, finished := await(t.Context(), codeTime, time.Tick(checkInterval), quarterOfACore, nil)
		if took := time.Since(start); finished || took != 40*time.Second || !strings.Contains(o.err.Error(), "10 s") {
			t.Errorf("after %s: %v", took, o.err)
		}
	})
}

func TestWaitingIsNotCountedAsWork(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux is a script's processor time measured")
	}
	const limit = 5 * checkInterval
	env := &Env{Secret: func(string) (string, bool) {
		time.Sleep(4 * limit)
		return "late", true
	}}
	e := &evaluation{script: &script{program: program("secrets.SLOW + '!'")}, env: env}
	if got, err := e.run(t.Context(), expressionQueue, limit, "evaluate"); string(got) != `"late!"` {
		t.Errorf("got %s, %v", got, err)
	}
}
