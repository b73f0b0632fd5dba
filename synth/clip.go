package synth

import (
	"math"

	"github.com/tensift/tensift/internal/random"
	"github.com/tensift/tensift/tensor"
)

// Clip describes a generated colour video of a street, with what defeats simple background subtraction: daylight
// that fades, a lamp that comes on, cast shadows, and a person who stands still for most of the time.
type Clip struct {
	Frames, Height, Width int
	// Noise is the deviation of the sensor's noise, in grey levels.
	Noise float64
	Seed  uint64
}

// Footage is a generated clip and its truth.
type Footage struct {
	// Frames and Background are frames × height × width × 3. Masks has no colour, and is 255 on objects and 0 elsewhere.
	Frames, Background, Masks *tensor.Dense[uint8]
}

type rgb [3]float64

// figure is a person or a car that moves along the street, in fractions of the picture and of the clip's length.
type figure struct {
	start, speed, waits float64
	ground, size        float64
	top, bottom         rgb
	car                 bool
}

// Generate draws the clip.
func (c Clip) Generate() *Footage {
	f := &Footage{tensor.New[uint8](c.Frames, c.Height, c.Width, 3), tensor.New[uint8](c.Frames, c.Height, c.Width, 3), tensor.New[uint8](c.Frames, c.Height, c.Width)}
	rng, pixels := random.New(c.Seed, 0), c.Height*c.Width
	scene, lamp, noise := make([]rgb, pixels), make([]float64, pixels), make([]float64, 6*pixels)
	for p := range scene {
		u, v := float64(p%c.Width)/float64(c.Width), float64(p/c.Width)/float64(c.Height)
		scene[p], lamp[p] = street(u, v, 4*rng.NormFloat64()), 0.6*math.Exp(-((u-0.75)*(u-0.75)+(v-0.5)*(v-0.5))/0.06)
	}
	for i := range noise {
		noise[i] = c.Noise * rng.NormFloat64()
	}
	figures := []figure{
		{start: 0.5 + 0.1*rng.Float64(), speed: -1.7, ground: 0.62, size: 0.27, top: rgb{40, 130, 70}, bottom: rgb{45, 40, 40}},
		{start: 0.15 + 0.1*rng.Float64(), speed: 1.6, waits: 0.6, ground: 0.7, size: 0.36, top: rgb{200, 45, 40}, bottom: rgb{30, 45, 110}},
		{start: rng.Float64(), speed: 1.3, ground: 0.75, size: 0.33, top: rgb{225, 190, 40}, bottom: rgb{70, 40, 25}},
		{start: rng.Float64(), speed: -3.6, ground: 0.97, size: 0.19, top: rgb{170, 205, 225}, bottom: rgb{30, 80, 190}, car: true},
	}
	for t := range c.Frames {
		time := float64(t) / float64(c.Frames)
		frame, background := f.Frames.Data[3*t*pixels:], f.Background.Data[3*t*pixels:]
		daylight, lit, grain := 1-0.3*time, math.Floor(time+0.28), noise[rng.IntN(3*pixels):]
		paint := func(p int, colour rgb, shade float64) {
			for k, value := range colour {
				frame[3*p+k] = level(value*shade*(daylight+lit*lamp[p]) + grain[3*p+k])
			}
		}
		for p, colour := range scene {
			paint(p, colour, 1)
			for k, value := range colour {
				background[3*p+k] = level(value * (daylight + lit*lamp[p]))
			}
		}
		mask := f.Masks.Data[t*pixels:]
		for _, g := range figures {
			g.draw(c, time, func(p int, colour rgb) { paint(p, colour, 1); mask[p] = 255 }, func(p int) {
				if mask[p] == 0 {
					paint(p, scene[p], 0.78)
				}
			})
		}
	}
	return f
}

func level(value float64) uint8 { return uint8(min(max(int(value+0.5), 0), 255)) }

// street returns the colour of the empty scene at a point.
func street(u, v, grain float64) rgb {
	within := func(x, period, share float64) bool { return math.Mod(x, period) < share*period }
	colour := rgb{105, 105, 110}
	switch {
	case v < 0.1+0.04*math.Floor(math.Mod(u*5, 3)):
		colour, grain = rgb{135 + 200*v, 175 + 120*v, 220}, 0
	case v < 0.52 && v > 0.22 && within(u+0.07, 0.1, 0.45) && within(v+0.06, 0.14, 0.55):
		colour = rgb{85, 105, 125}
	case v < 0.52:
		colour = rgb{185, 155 + 12*math.Floor(math.Mod(u*5, 2)), 130}
	case v < 0.78 && (within(u+0.3*v, 0.08, 0.06) || within(v, 0.065, 0.1)):
		colour = rgb{140, 138, 132}
	case v < 0.78:
		colour = rgb{168, 165, 158}
	case math.Abs(v-0.89) < 0.008 && within(u, 0.2, 0.5):
		colour = rgb{200, 200, 195}
	}
	return rgb{colour[0] + grain, colour[1] + grain, colour[2] + grain}
}

// draw visits the pixels of the figure and of its shadow.
func (g figure) draw(c Clip, time float64, body func(p int, colour rgb), shadow func(p int)) {
	travelled := g.speed * max(time-g.waits, 0)
	_, place := math.Modf((g.start+0.2+travelled)/1.4 + 10)
	centre, feet, size := (1.4*place-0.2)*float64(c.Width), g.ground*float64(c.Height), g.size*float64(c.Height)
	stride := 0.25 * math.Sin(40*travelled)
	for row := max(int(feet-size), 0); row < min(int(feet+0.1*size), c.Height); row++ {
		for column := max(int(centre-1.4*size), 0); column < min(int(centre+1.4*size), c.Width); column++ {
			p, x, y := row*c.Width+column, (float64(column)-centre)/size, (feet-float64(row))/size
			oval := func(x0, y0, a, b float64) bool { return (x-x0)*(x-x0)/(a*a)+(y-y0)*(y-y0)/(b*b) < 1 }
			switch {
			case g.car && (oval(-0.7, 0.2, 0.2, 0.2) || oval(0.7, 0.2, 0.2, 0.2)):
				body(p, rgb{20, 20, 22})
			case g.car && math.Abs(x) < 1.2 && y > 0.18 && y < 0.6:
				body(p, g.bottom)
			case g.car:
				if y >= 0.6 && oval(0.1, 0.6, 0.75, 0.4) {
					body(p, g.top)
				}
			case oval(0, 0.9, 0.08, 0.1):
				body(p, rgb{120, 70, 50})
			case oval(0, 0.61, 0.15, 0.23):
				body(p, g.top)
			case y >= 0 && y < 0.5 && math.Abs(math.Abs(x)-0.04-math.Abs(stride)*(0.5-y)) < 0.06:
				body(p, g.bottom)
			case oval(0.3, 0, 0.4, 0.07):
				shadow(p)
			}
		}
	}
}

// FMeasure returns the harmonic mean of the precision and the recall of masks, which are nonzero on objects.
func (f *Footage) FMeasure(masks []byte) float64 {
	var both, total int
	for i, truth := range f.Masks.Data {
		found, there := int(min(masks[i], 1)), int(truth&1)
		both, total = both+found*there, total+found+there
	}
	return 2 * float64(both) / float64(max(total, 1))
}
