package engine

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// idText sorts as the numbers do, and leaves out the letters that look like digits.
var idText = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

func formatRun(id int64) string {
	return idText.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(id)))
}

// parseRun returns -1, which no run has, for text that is no id.
func parseRun(text string) int64 {
	text = strings.ToLower(text)
	raw, err := idText.DecodeString(text)
	if err != nil || len(raw) != 8 {
		return -1
	}
	id := int64(binary.BigEndian.Uint64(raw))
	if id <= 0 || formatRun(id) != text {
		return -1
	}
	return id
}

func formatWait(id store.BranchID) string {
	return formatRun(id.Run) + "-" + strconv.FormatInt(id.N, 10)
}

func parseWait(text string) store.BranchID {
	run, number, _ := strings.Cut(text, "-")
	n, _ := strconv.ParseInt(number, 10, 64) // no branch has the number 0
	return store.BranchID{Run: parseRun(run), N: n}
}

const (
	defaultLimit = 100
	maxLimit     = 1000
)

func (p Paging) limit() int {
	if p.Limit <= 0 {
		return defaultLimit
	}
	return min(p.Limit, maxLimit)
}

func (p Paging) badCursor() error {
	return node.Errorf(node.ErrInvalidArg, "the cursor %.200q is not the next of this list", p.Cursor)
}

// after reads a cursor that is a number.
func (p Paging) after(first int64) (int64, error) {
	if p.Cursor == "" {
		return first, nil
	}
	n, err := strconv.ParseInt(p.Cursor, 10, 64)
	if err != nil {
		return 0, p.badCursor()
	}
	return n, nil
}

// pageOf turns rows into a page whose cursor is a number of its last row.
func pageOf[R, T any](rows []R, more bool, view func(R) T, number func(R) int64) (page Page[T]) {
	for _, row := range rows {
		page.Items = append(page.Items, view(row))
	}
	if more && len(rows) > 0 {
		page.Next = strconv.FormatInt(number(rows[len(rows)-1]), 10)
	}
	return page
}

// nameCursor makes a cursor of a name. It is sealed, since a workflow may have put a resume link in the name.
func (e *Engine) nameCursor(name string) string {
	if name == "" {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(e.cursorSeal().Seal(nil, nil, []byte(name), nil)) //nolint:gosec // this AEAD makes its own random nonce
}

// cursorName reads a cursor that [Engine.nameCursor] made.
func (e *Engine) cursorName(p Paging) (string, error) {
	if p.Cursor == "" {
		return "", nil
	}
	name, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err == nil {
		name, err = e.cursorSeal().Open(nil, nil, name, nil)
	}
	if err != nil {
		return "", p.badCursor()
	}
	return string(name), nil
}

func (e *Engine) cursorSeal() cipher.AEAD {
	// Neither fails with a key of 16 bytes.
	block, _ := aes.NewCipher(e.sign([]byte("cursor")))
	seal, _ := cipher.NewGCMWithRandomNonce(block)
	return seal
}
