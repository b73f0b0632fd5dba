package video

import (
	"fmt"
	"math"
	"time"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/internal/stats"
)

// Summary says what Separate found, and whether it worked.
type Summary struct {
	Method string `json:"method"`
	Frames int    `json:"frames"`
	Shape
	Windows int `json:"windows"`
	// Rank is the largest rank along time of any window's background.
	Rank int `json:"rank"`
	// Verdict is judged on every frame, whether or not the fit saw it. Reason explains it in a sentence.
	Verdict tensift.Verdict `json:"verdict"`
	Reason  string          `json:"reason"`
	// Noise is the deviation of the frames from their background outside objects, in grey levels.
	Noise float64 `json:"noise"`
	// Foreground is the share of all pixels that are foreground, and FrameForeground that of each frame.
	Foreground      float64   `json:"foreground"`
	FrameForeground []float32 `json:"frame_foreground"`
	Seconds         float64   `json:"seconds"`

	unexplained int
	// inexact is set by the first frame that its background does not match.
	inexact bool
}

// match is how well a background explains a frame.
type match struct {
	noise     float64
	explained bool
}

// compare looks at short stretches of pixels. Their means shed noise, but keep the errors that a moving camera causes.
func compare(s Shape, frame, background []byte) match {
	const spots, golden = 61, 0.6180339887498949
	var single, mean, level [spots]float64
	length, average := min(8, s.Pixels())*s.Colours, 0.0
	for k := range spots {
		_, place := math.Modf(float64(k+1) * golden)
		at, sum, difference := int(place*float64(len(frame)-length)), 0, 0
		for i := at; i < at+length; i++ {
			sum, difference = sum+int(frame[i]), difference+int(frame[i])-int(background[i])
		}
		single[k] = math.Abs(float64(frame[at]) - float64(background[at]))
		mean[k], level[k] = math.Abs(float64(difference))/float64(length), float64(sum)/float64(length)
		average += level[k] / spots
	}
	for k := range level {
		level[k] = math.Abs(level[k] - average)
	}
	limit, squares, inliers := 4*stats.Median(single[:])+2, 0.0, 0.0
	for _, e := range single {
		if e <= limit {
			squares, inliers = squares+e*e, inliers+1
		}
	}
	return match{math.Sqrt(squares / inliers), stats.Median(mean[:]) < max(6, 0.2*stats.Median(level[:]))}
}

// exact reports whether the background is within a grey level of all entries outside the mask, but for one in a thousand.
// Little noise does not show that: a codec repeats most blocks of a frame unchanged.
func (f *Frame) exact() bool {
	allowed := f.Len() / 1000
	for pixel, masked := range f.Mask {
		for i := pixel * f.Colours; masked == 0 && i < (pixel+1)*f.Colours; i++ {
			if difference := int(f.Input[i]) - int(f.Background[i]); difference*difference > 1 {
				if allowed--; allowed < 0 {
					return false
				}
			}
		}
	}
	return true
}

func (s *Summary) add(f *Frame, share float64, m match) {
	s.inexact = s.inexact || !f.exact()
	s.Frames++
	s.Noise += (m.noise - s.Noise) / float64(s.Frames)
	s.Foreground += (share - s.Foreground) / float64(s.Frames)
	s.FrameForeground = append(s.FrameForeground, float32(share))
	if !m.explained || share > 0.6 {
		s.unexplained++
	}
}

func (s *Summary) conclude(elapsed time.Duration) {
	s.Seconds = elapsed.Seconds()
	switch {
	case 5*s.unexplained > s.Frames:
		s.Verdict = tensift.Failed
		s.Reason = fmt.Sprintf("No fixed background explains %d of the %d frames. The camera probably moves: stabilise the clip, or cut it into fixed shots.", s.unexplained, s.Frames)
	case s.Frames < 3:
		s.Verdict, s.Reason = tensift.Failed, "It takes at least 3 frames to tell what moves from what stays."
	case !s.inexact && s.unexplained == 0:
		s.Verdict, s.Reason = tensift.Recovered, "Outside the foreground, the background matches the frames to within rounding."
	case s.Noise < 0.25 && s.unexplained == 0:
		s.Verdict, s.Reason = tensift.Approximate, "The background matches most pixels to within rounding, but some outside the foreground differ."
	default:
		s.Verdict = tensift.Approximate
		s.Reason = fmt.Sprintf("The background explains %d of the %d frames, and leaves noise of %.1f grey levels.", s.Frames-s.unexplained, s.Frames, s.Noise)
	}
}
