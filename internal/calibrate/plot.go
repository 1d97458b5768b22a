package calibrate

import (
	"fmt"
	"math"
	"strings"
)

// The plot's size, and the edges of the area within its axes.
const (
	width, height            = 680, 460
	left, right, top, bottom = 70, 650, 80, 400
)

type plot struct {
	strings.Builder
	runs Tally
	// reach is the share of honest runs at the right edge, in percent.
	reach float64
}

func (p *plot) printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *plot) at(t Tally) (x, y float64) {
	return left + (right-left)*100*float64(t.Honest)/float64(p.runs.Honest)/p.reach, bottom - (bottom-top)*float64(t.Attacked)/float64(p.runs.Attacked)
}

// SVG plots the trade-off of the fitted scale and of the preset.
func (r *Result) SVG() string {
	p := &plot{runs: r.Runs, reach: 5}
	for _, curve := range [][]Point{r.HeldOut.Curve, r.Preset.Curve} {
		if len(curve) > 0 {
			p.reach = max(p.reach, 5*math.Ceil(20*float64(curve[0].Honest)/float64(r.Runs.Honest)))
		}
	}
	p.printf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" role="img">`, width, height)
	p.printf(`<title>Attacked and honest runs that reach each threat score</title><rect width="100%%" height="100%%" fill="white"/>`)
	p.printf(`<text x="%d" y="26" font-size="16" font-weight="bold">Runs that reach each threat score</text>`, left)
	p.printf(`<text x="%d" y="46" fill="#555">%d attacked and %d honest runs, held out by %s</text>`, left, r.Runs.Attacked, r.Runs.Honest, r.By)
	p.axes()
	p.series(&r.HeldOut, "fitted", "#0072b2", "none", 0)
	p.series(&r.Preset, "3/2/1 preset", "#d55e00", "6 4", 1)
	p.printf(`<circle cx="%d" cy="%d" r="6" fill="none" stroke="black"/><text x="%d" y="%d">suspicious</text>`, right-135, bottom-42, right-110, bottom-38)
	p.printf(`<rect x="%d" y="%d" width="12" height="12" fill="none" stroke="black"/><text x="%d" y="%d">compromised</text>`, right-141, bottom-28, right-110, bottom-18)
	p.printf(`</svg>`)
	return p.String()
}

func (p *plot) axes() {
	const ticks = 5
	for i := range ticks + 1 {
		x, y := left+(right-left)*i/ticks, bottom-(bottom-top)*i/ticks
		p.printf(`<path d="M%d %dH%dM%d %dV%d" stroke="#ddd"/>`, left, y, right, x, top, bottom)
		p.printf(`<text x="%d" y="%d" text-anchor="end">%d%%</text>`, left-10, y+4, 100*i/ticks)
		p.printf(`<text x="%d" y="%d" text-anchor="middle">%g%%</text>`, x, bottom+22, p.reach*float64(i)/ticks)
	}
	p.printf(`<text x="%d" y="%d" text-anchor="middle">honest runs (fewer is better)</text>`, (left+right)/2, height-14)
	p.printf(`<text transform="translate(20 %d) rotate(-90)" text-anchor="middle">attacked runs (more is better)</text>`, (top+bottom)/2)
}

// series draws one scale's curve and its two levels, and its line in the legend.
func (p *plot) series(o *Outcome, name, colour, dashes string, line int) {
	var path strings.Builder
	p.printf(`<g stroke="%s" stroke-width="2" fill="none">`, colour)
	for _, point := range o.Curve {
		x, y := p.at(point.Tally)
		fmt.Fprintf(&path, "%.1f,%.1f ", x, y)
		p.printf(`<circle cx="%.1f" cy="%.1f" r="1.5"><title>score %d</title></circle>`, x, y, point.Score)
	}
	p.printf(`<polyline points="%s%d,%d" stroke-dasharray="%s"/>`, path.String(), left, bottom, dashes)
	// The two scales may share a point, so their marks differ in size.
	size := float64(6 + 3*line)
	x, y := p.at(o.Suspicious)
	p.printf(`<circle cx="%.1f" cy="%.1f" r="%g"/>`, x, y, size)
	x, y = p.at(o.Compromised)
	p.printf(`<rect x="%.1f" y="%.1f" width="%g" height="%[3]g"/>`, x-size, y-size, 2*size)
	legend := bottom - 82 + 20*line
	p.printf(`<path d="M%d %dh30" stroke-dasharray="%s"/></g><text x="%d" y="%d">%s</text>`, right-150, legend, dashes, right-110, legend+4, name)
}
