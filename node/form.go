package node

import "time"

// Form is the decision that a wait's link asks for. The wait's outcome is
// [Done] with a [Decision].
type Form struct {
	Message string      `json:"message"`
	Choices []string    `json:"choices"`
	Fields  []FormField `json:"fields,omitempty"`
}

// FormField is one input of a [Form].
type FormField struct {
	Name     string   `json:"name" required:"true" doc:"The field's key in the decision."`
	Label    string   `json:"label,omitempty" doc:"What the page calls it; the name by default."`
	Type     string   `json:"type,omitempty" enum:"text,textarea,number,boolean,select,date,email" doc:"The kind of input: text by default, select with options."`
	Required bool     `json:"required,omitempty" doc:"Refuse a decision that leaves it empty."`
	Options  []string `json:"options,omitempty" doc:"What a select offers."`
}

// Decision is a valid answer to a [Form].
type Decision struct {
	Choice    string          `json:"choice"`
	Fields    map[string]Item `json:"fields"`
	By        string          `json:"by"`
	DecidedAt time.Time       `json:"decidedAt"`
}
