// Package content turns the parts of an HTTP message into JSON values, for
// the replies that workflows fetch and the requests that start them.
//
// A body is read as what its Content-Type says. Bytes that are not valid text
// in their charset become a file, so that none is ever replaced or lost.
package content

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

// ErrNotSaved is wrapped by the error for a file that the store could not take.
var ErrNotSaved = errors.New("the file could not be saved")

// MalformedError is the error for a body that is not what its Content-Type says.
type MalformedError struct {
	Reason error
	// Body is the body as text, or as a file if it is not valid text.
	Body json.RawMessage
}

func (e *MalformedError) Error() string { return e.Reason.Error() }

// Message is a request or a reply whose body has yet to be read.
type Message struct {
	// Header gives Content-Type, Content-Encoding and Content-Disposition.
	Header http.Header
	Body   io.Reader
	// Length is the Content-Length, if that is known. A body that is too large is then refused unread.
	Length int64
	// AsFile makes any body a file.
	AsFile bool
	// Filename names a file whose Content-Disposition does not.
	Filename string
	// OnHeld, if set, is called once all of a body that may be a value has arrived, before copies are made of it.
	OnHeld func(size int) error
}

// ReadReply reads a body to its end, and holds at most [node.MaxBytes] of it. JSON is parsed, an empty body is
// null, other valid text is a string, and the rest is a file, which is saved with the context's [node.Files].
//
// An error may wrap [node.ErrTooLarge], [ErrEncoding], [ErrNotSaved] or the body's own error, or be a [*MalformedError].
func ReadReply(ctx context.Context, m Message) (json.RawMessage, error) {
	return read(ctx, m, asReply)
}

// ReadRequest is [ReadReply], and also reads both kinds of form. Since any sender can compress a
// request, one may expand to [node.MaxBytes] only, unless AsFile is set.
func ReadRequest(ctx context.Context, m Message) (json.RawMessage, error) {
	return read(ctx, m, asRequest)
}

// ReadPayload is [ReadRequest] for a resume link. No body is {}, a file is wrapped as {payload},
// and JSON is also recognised under the types that curl and fetch() give it by default.
func ReadPayload(ctx context.Context, m Message) (json.RawMessage, error) {
	payload, err := read(ctx, m, asPayload)
	if errors.Is(err, errTooMuchText) { // a link has no asFile to advise
		err = node.TooLarge("the text", node.MaxBytes)
	}
	return payload, err
}

var errLargeBody = node.TooLarge("the body", node.MaxBytes)

// ReadBytes returns a whole body, decompressed, of up to [node.MaxBytes].
func ReadBytes(ctx context.Context, m Message) ([]byte, error) {
	if m.Length > node.MaxBytes {
		return nil, errLargeBody
	}
	source := io.Reader(limited(m.Body, node.MaxBytes, errLargeBody))
	if encodings := contentEncodings(m.Header); len(encodings) > 0 {
		expanded, err := decompress(ctx, encodings, source)
		if err != nil {
			return nil, err
		}
		defer expanded.close()
		source = limited(expanded, node.MaxBytes, node.TooLarge("the decompressed body", node.MaxBytes))
	}
	return io.ReadAll(held(ctx, source))
}

// IsMalformed reports whether reading failed for what the body holds, and not for its size, its encoding or the store.
func IsMalformed(err error) bool {
	return err != nil && !errors.Is(err, node.ErrTooLarge) && !errors.Is(err, ErrEncoding) && !errors.Is(err, ErrNotSaved)
}

// purpose is what a body is read as.
type purpose int

const (
	asReply purpose = iota
	asRequest
	asPayload
)

// RequestBody is [ReadRequest] for a body that is in memory and not compressed. Its files are inline.
func RequestBody(contentType string, body []byte) (json.RawMessage, error) {
	return ReadRequest(context.Background(), Message{Header: http.Header{"Content-Type": {contentType}}, Body: bytes.NewReader(body)})
}

func read(ctx context.Context, m Message, as purpose) (json.RawMessage, error) {
	isRequest := as != asReply
	b := body{
		mediaType: parseMediaType(m.Header.Get("Content-Type")), length: m.Length,
		filename: cmp.Or(filenameIn(m.Header.Get("Content-Disposition")), m.Filename, "file"),
	}
	isMultipart := isRequest && !m.AsFile && b.kind == "multipart/form-data"
	limit := int64(node.MaxFileBytes)
	if isMultipart {
		limit += node.MaxBytes // a file of the largest size, and the form around it
	}
	if m.Length > limit {
		return nil, node.TooLarge("the body", node.MaxFileBytes)
	}
	if isRequest && !m.AsFile && b.isJSON() && m.Length > node.MaxBytes {
		return nil, errTooMuchText
	}
	raw := bufio.NewReader(limited(m.Body, limit, node.TooLarge("the body", node.MaxFileBytes)))
	if _, err := raw.Peek(1); err == io.EOF {
		if m.AsFile {
			return b.save(ctx, raw)
		}
		return as.empty(), nil
	} else if err != nil {
		return nil, err
	}

	b.content = raw
	if encodings := contentEncodings(m.Header); len(encodings) > 0 {
		expanded, err := decompress(ctx, encodings, raw)
		if err != nil {
			return nil, err
		}
		defer expanded.close()
		if isRequest && !m.AsFile {
			limit = node.MaxBytes
		}
		b.content, b.length, b.compressed = limited(expanded, limit, node.TooLarge("the decompressed body", limit)), 0, true
	}

	// A form or a compressed stream may end before the body does, and a signature covers all of the body.
	drain := func() error {
		_, err := io.Copy(io.Discard, io.MultiReader(b.content, raw))
		return err
	}
	var value json.RawMessage
	var err error
	switch {
	case m.AsFile:
		value, err = b.save(ctx, b.content)
	case isMultipart:
		value, err = b.multipart(ctx)
	default:
		value, err = b.value(ctx, as, func(size int) error {
			if err := drain(); err != nil || m.OnHeld == nil {
				return err
			}
			return m.OnHeld(size)
		})
	}
	if err == nil {
		err = drain()
	}
	if err != nil {
		return nil, err
	}
	return value, nil
}

func (as purpose) empty() json.RawMessage {
	if as == asPayload {
		return json.RawMessage("{}")
	}
	return null()
}

// file returns the value of a body that has been saved as a file.
func (as purpose) file(file json.RawMessage, err error) (json.RawMessage, error) {
	if as != asPayload || err != nil {
		return file, err
	}
	return fmt.Appendf(nil, `{"payload":%s}`, file), nil
}

var errTooMuchText = fmt.Errorf("%w for text; set asFile: true to take it as a file", errLargeBody)

// body is the decompressed content of a message, or one part of a form.
type body struct {
	mediaType
	content  io.Reader
	filename string
	// length is 0 or less if it is not known.
	length     int64
	compressed bool
}

// sniffBytes is how much of a body is looked at before the rest is held in memory.
const sniffBytes = 4 << 10

// value reads a body that may turn out to be text or a file.
func (b body) value(ctx context.Context, as purpose, onHeld func(size int) error) (json.RawMessage, error) {
	data, file, err := b.hold(ctx, node.MaxBytes)
	if file != nil || err != nil {
		return as.file(file, err)
	}
	if err := onHeld(len(data)); err != nil {
		return nil, err
	}
	text, valid, err := b.decode(data)
	switch {
	case err != nil:
		return nil, b.malformed(ctx, data, err)
	case len(data) == 0, as == asPayload && valid && len(bytes.TrimSpace(text)) == 0:
		return as.empty(), nil
	case !valid:
		return as.file(b.save(ctx, bytes.NewReader(data)))
	case b.isJSON(), b.meansJSON(text, as):
		value, err := parseJSON(text)
		if err != nil {
			return nil, &MalformedError{Reason: err, Body: rawjson.String(string(text))}
		}
		return value, nil
	case as != asReply && b.kind == formType:
		return urlencodedForm(ctx, string(data), b.params["charset"])
	}
	return rawjson.String(string(text)), nil
}

// hold returns a body of up to limit bytes, unless it sees early that it is a file. A file is saved as it arrives.
func (b body) hold(ctx context.Context, limit int64) (data []byte, file json.RawMessage, err error) {
	data, err = io.ReadAll(io.LimitReader(held(ctx, b.content), sniffBytes))
	if err != nil || len(data) < sniffBytes {
		return data, nil, err
	}
	if b.length <= limit && b.startsAsText(data) {
		data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(data), held(ctx, b.content)), limit+1))
		if err != nil || int64(len(data)) <= limit {
			return data, nil, err
		}
	}
	// Too much to be a value. An archive or a video can begin with any amount of valid text, so its type decides.
	if b.startsAsText(data) && (b.isText() || b.kind == "" || b.compressed) {
		return nil, nil, errTooMuchText
	}
	file, err = b.save(ctx, io.MultiReader(bytes.NewReader(data), b.content))
	return nil, file, err
}

func (b body) save(ctx context.Context, content io.Reader) (json.RawMessage, error) {
	buffer := &chargedReader{source: content, budget: budgetOf(ctx), most: savingBytes}
	source := limited(buffer, node.MaxFileBytes, node.TooLarge("the file", node.MaxFileBytes))
	file, err := node.FilesFrom(ctx).Save(ctx, b.filename, b.header, source)
	switch {
	case source.err != nil:
		return nil, source.err
	case err == nil:
		return file, buffer.budget(int64(len(file)) - buffer.charged) // only the item stays in memory
	case errors.Is(err, node.ErrTooLarge):
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", ErrNotSaved, err)
}

// malformed is the error for data in an unknown charset.
func (b body) malformed(ctx context.Context, data []byte, reason error) error {
	if utf8.Valid(data) {
		return &MalformedError{Reason: reason, Body: rawjson.String(string(data))}
	}
	file, _ := node.InlineFiles{}.Save(ctx, b.filename, b.header, bytes.NewReader(data)) // one that is too large is left out
	return &MalformedError{Reason: reason, Body: file}
}

// limitedReader fails once more than its limit has been read, and remembers why reading failed.
type limitedReader struct {
	source   io.Reader
	left     int64
	tooLarge error
	err      error
}

func limited(source io.Reader, limit int64, tooLarge error) *limitedReader {
	return &limitedReader{source: source, left: limit, tooLarge: tooLarge}
}

func (r *limitedReader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.source.Read(p)
	r.left -= int64(n)
	if r.left < 0 {
		n, err = 0, r.tooLarge
	}
	if err != io.EOF {
		r.err = err
	}
	return n, err
}

func null() json.RawMessage { return json.RawMessage("null") }

func parseJSON(text []byte) (json.RawMessage, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if len(bytes.TrimSpace(text)) == 0 {
		return null(), nil
	}
	if rawjson.TooDeep(text) {
		return nil, fmt.Errorf("the body's JSON is nested deeper than the limit of %d", rawjson.MaxDepth)
	}
	var out bytes.Buffer
	if json.Compact(&out, text) == nil {
		return out.Bytes(), nil
	}
	// Compact does not say where it stopped.
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%w at byte %d", syntax, syntax.Offset)
	}
	return nil, fmt.Errorf("the body is labelled as JSON but is malformed: %w", err)
}
