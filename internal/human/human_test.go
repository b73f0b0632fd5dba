package human

import "testing"

func TestPercentIsShortAndNeverRoundsToZero(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 1e-9: "1e-07%", 0.0123: "1.2%", 0.0996: "10%", 1: "100%", 1e120: "1e+122%"} {
		if got := Percent(share); got != want {
			t.Errorf("%g is %s, want %s", share, got, want)
		}
	}
}
