package flow

import (
	"strings"
	"time"

	"github.com/bide/bide/node"
)

// The values of [Settings.OnError].
const (
	StopWorkflow          = "stopWorkflow"
	ContinueRegularOutput = "continueRegularOutput"
	ContinueErrorOutput   = "continueErrorOutput"
)

// Settings are what any node may have beside its `with`, with the defaults filled in.
type Settings struct {
	DelayBefore, DelayAfter                time.Duration
	ExecuteOnce, AlwaysOutput, RetryOnFail bool
	// MaxTries counts the first try. It and Retry apply only with RetryOnFail.
	MaxTries int
	Retry    node.Backoff
	OnError  string
}

type point struct {
	X float64 `json:"x" required:"true" doc:"How far to the right."`
	Y float64 `json:"y" required:"true" doc:"How far down."`
}

func (p point) value() *Value {
	v := newObject(start)
	v.set("x", newNumber(p.X))
	v.set("y", newNumber(p.Y))
	return v
}

type settingFields struct {
	Description      string        `json:"description" format:"multiline" doc:"A note for people."`
	Color            string        `json:"color" doc:"The node's colour on the canvas."`
	Position         *point        `json:"position" doc:"The node's place on the canvas."`
	DelayBefore      time.Duration `json:"delayBefore" default:"0" doc:"A pause for each batch that arrives."`
	DelayAfter       time.Duration `json:"delayAfter" default:"0" doc:"A pause for each batch that leaves."`
	ExecuteOnce      bool          `json:"executeOnce" default:"false" doc:"Handle only the first item of a batch."`
	AlwaysOutput     bool          `json:"alwaysOutput" default:"false" doc:"Put out an empty object when nothing else would leave."`
	RetryOnFail      bool          `json:"retryOnFail" default:"false" doc:"Try an item again after an error."`
	MaxTries         int           `json:"maxTries" default:"3" min:"1" doc:"How often an item is tried, the first time included."`
	WaitBetweenTries time.Duration `json:"waitBetweenTries" default:"1000" unit:"ms" doc:"The pause before the second try."`
	RetryBackoff     float64       `json:"retryBackoff" default:"1" min:"1" doc:"What each further pause is multiplied by."`
	OnError          string        `json:"onError" default:"stopWorkflow" enum:"stopWorkflow,continueRegularOutput,continueErrorOutput" doc:"What an error does after the last try."`
}

var settingsRecord = node.NewRecord[settingFields]()

// SettingFields describes the settings of every node. None of them takes an expression.
func SettingFields() []node.Field {
	fields := settingsRecord.Fields()
	for i := range fields {
		fields[i].Literal = true
	}
	return fields
}

func (p *parser) readSettings(d *draft) {
	d.settings = newObject(d.source.Position)
	for _, field := range settingsRecord.Fields() {
		v := d.source.Get(field.Name)
		if field.Name == "position" && v != nil && len(v.Elements) == 2 {
			pair := v.Elements
			v = newObject(v.Position)
			v.set("x", pair[0])
			v.set("y", pair[1])
		}
		// Spelling out a default makes no new revision.
		if v != nil && string(v.JSON()) != string(field.Default) {
			d.settings.add(Member{Key: field.Name, Value: asSpecified(v, field)})
		}
	}
	f, problems := settingsRecord.Read(d.settings.JSON())
	for _, problem := range problems {
		if strings.Contains(d.source.Get(problem.Path[0]).Text, "{{") {
			problem.Message = "a setting cannot hold an expression; those work only under with"
		}
		d.badOnError = d.badOnError || problem.Path[0] == "onError"
		p.report(d, problem)
	}
	if f.Position != nil {
		// The canvas needs numbers, where the file may have numeric text.
		d.settings.Members[d.settings.index["position"]].Value = f.Position.value()
	}
	d.Settings = Settings{
		DelayBefore: f.DelayBefore, DelayAfter: f.DelayAfter,
		ExecuteOnce: f.ExecuteOnce, AlwaysOutput: f.AlwaysOutput, RetryOnFail: f.RetryOnFail,
		MaxTries: f.MaxTries, Retry: node.Backoff{Interval: f.WaitBetweenTries, Factor: f.RetryBackoff},
		OnError: f.OnError,
	}
}
