package store

import (
	"fmt"
	"slices"
	"strings"
)

// Names lists a row's columns in order.
func (b *Bulk) Names() []string { return slices.Concat(b.Key, b.Columns) }

// SQL is the statement for a dialect, in which value(i) stands for a row's i-th
// value. from is the relation that supplies the rows, or empty if the
// statement is run for each.
func (b *Bulk) SQL(from string, value func(i int) string) string {
	list := func(names []string, offset int, sep string, item func(name, value string) string) string {
		items := make([]string, len(names))
		for i, name := range names {
			items[i] = item(name, value(offset+i))
		}
		return strings.Join(items, sep)
	}
	source := func(keyword string) string {
		if from == "" {
			return ""
		}
		return " " + keyword + " " + from
	}
	match := list(b.Key, 0, " AND ", func(name, value string) string { return b.Table + "." + name + " = " + value })
	if from != "" {
		// Only PostgreSQL gets here. For a join, it would read all of a table that was nearly empty when last analyzed.
		match = fmt.Sprintf("%s.ctid = (SELECT ctid FROM %[1]s WHERE %s)", b.Table, match)
	}
	switch b.Verb {
	case Delete:
		return "DELETE FROM " + b.Table + source("USING") + " WHERE " + match
	case Update:
		set := list(b.Columns, len(b.Key), ", ", func(name, value string) string { return name + " = " + value })
		return "UPDATE " + b.Table + " SET " + set + source("FROM") + " WHERE " + match
	}

	values := list(b.Names(), 0, ", ", func(_, value string) string { return value })
	rows := "VALUES (" + values + ")"
	if from != "" {
		rows = "SELECT " + values + source("FROM")
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) %s", b.Table, strings.Join(b.Names(), ", "), rows)
	if b.Verb == Insert {
		return insert
	}
	set := list(b.Columns, 0, ", ", func(name, _ string) string {
		if b.Verb == Add {
			return fmt.Sprintf("%s = %s.%[1]s + excluded.%[1]s", name, b.Table)
		}
		return name + " = excluded." + name
	})
	return fmt.Sprintf("%s ON CONFLICT (%s) DO UPDATE SET %s", insert, strings.Join(b.Key, ", "), set)
}
