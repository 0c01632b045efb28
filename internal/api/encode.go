package api

import (
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// encoding passes items on as they are, and writes an empty list as [].
var encoding = json.JoinOptions(
	json.WithMarshalers(json.MarshalToFunc(encodeTime)),
	json.Deterministic(true),
	jsonv1.OmitEmptyWithLegacySemantics(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.PreserveRawStrings(true),
)

// encodeTime writes UTC with 3, 6 or 9 decimals.
func encodeTime(e *jsontext.Encoder, t time.Time) error {
	layout := "2006-01-02T15:04:05.000000000Z"
	switch {
	case t.Nanosecond()%1e6 == 0:
		layout = "2006-01-02T15:04:05.000Z"
	case t.Nanosecond()%1e3 == 0:
		layout = "2006-01-02T15:04:05.000000Z"
	}
	return e.WriteToken(jsontext.String(t.UTC().Format(layout)))
}

// encode writes a reply in one piece, which [exchange] relies on.
func encode(w io.Writer, reply any) error {
	text, err := json.Marshal(reply, encoding)
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	w.Header()["Content-Type"] = asJSON
	w.WriteHeader(status)
	_ = encode(w, reply) // the client has gone
}
