package node

import (
	"fmt"
	"strings"
	"unicode"
)

// Hint ends a message about an unknown name: it offers the nearest valid one
// or, if none is near and they are few, all of them.
func Hint(name string, valid []string) string {
	const few = 40
	if near := Nearest(name, valid); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if list := strings.Join(valid, ", "); list != "" && len(valid) <= few && len(list) <= few*few {
		return "; choose from " + list
	}
	return ""
}

// Nearest returns the valid name that name is most likely a slip for, or "".
func Nearest(name string, valid []string) string {
	typed := fold(name)
	// A third of a name may be wrong, or one letter, but never all of it.
	best, least := "", min(max(len(typed)/3, 1)+1, len(typed))
	partial := ""
	for _, candidate := range valid {
		folded := fold(candidate)
		if gap := len(folded) - len(typed); max(gap, -gap) < least {
			if d := distance(typed, folded); d < least {
				best, least = candidate, d
			}
		}
		if partial == "" && min(len(typed), len(folded)) >= 3 &&
			(strings.Contains(string(folded), string(typed)) || strings.Contains(string(typed), string(folded))) {
			partial = candidate
		}
	}
	if best == "" {
		return partial
	}
	return best
}

// fold drops what people vary freely. Only the start is kept, to bound the cost of distance.
func fold(name string) []rune {
	const length = 48
	var folded []rune
	for _, r := range name {
		if len(folded) == length {
			break
		}
		if !strings.ContainsRune("_-. ", r) {
			folded = append(folded, unicode.ToLower(r))
		}
	}
	return folded
}

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
