package main

import (
	"fmt"
	"os"
	"strings"
)

// drawChart draws each rate as a bar inside that of its ceiling, in colours that suit a light and a dark page.
func drawChart(file string, measured, ceiling rates) error {
	const left, span, rowHeight = 250, 400, 44
	rows := []struct {
		label         string
		rate, ceiling float64
	}{
		{"Runs parked", measured.park, ceiling.park},
		{"Runs finished, all due at once", measured.burst, ceiling.burst},
	}
	scale := span / max(ceiling.park, ceiling.burst, measured.park, measured.burst)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="790" height="%d" font-family="system-ui, sans-serif" font-size="14" fill="#768390" role="img">
<title>Bide's rates a second, beside what the store can do with no engine</title>
<text x="%d" y="20">A second, through the HTTP API. Pale: the same writes with no engine.</text>
`, 40+len(rows)*rowHeight, left)
	for i, row := range rows {
		y := 40 + i*rowHeight
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-12, y+20, row.label)
		figure := fmt.Sprintf("%.0f%% of %.0f", 100*row.rate/row.ceiling, row.ceiling)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="30" rx="4" fill="#0d9488" opacity="0.22"/>`+"\n", left, y, row.ceiling*scale)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="30" rx="4" fill="#0d9488"/>`+"\n", left, y, row.rate*scale)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d">%s</text>`+"\n", left+8+max(row.rate, row.ceiling)*scale, y+20, figure)
	}
	return os.WriteFile(file, []byte(svg.String()+"</svg>\n"), 0o644) //nolint:gosec // a picture for the docs
}
