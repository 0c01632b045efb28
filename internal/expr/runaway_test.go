package expr

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestRunawaysHoldBackTheirOwnSourceFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &runaways{most: 4, bySource: map[string]int{}}
		want := func(source string, refusal error) {
			t.Helper()
			if err := r.admit(source); !errors.Is(err, refusal) {
				t.Errorf("with %v, %s got %v", r.bySource, source, err)
			}
		}
		r.add("a", 1)
		want("a", nil)
		r.add("a", 2)
		want("a", errRunaway)
		want("b", nil)
		r.add("b", 1)
		want("c", errRunaways)

		time.AfterFunc(100*time.Millisecond, func() { r.add("a", -3) })
		want("a", nil)
		want("c", nil)
	})
}
