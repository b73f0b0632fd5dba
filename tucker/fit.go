package tucker

// Stop says why a method ended.
type Stop string

// The reasons to stop.
const (
	Direct         Stop = "direct" // the method does not iterate
	Converged      Stop = "converged"
	Stalled        Stop = "stalled"
	IterationLimit Stop = "iteration limit"
	TimeLimit      Stop = "time limit"
	Interrupted    Stop = "interrupted"
)

// Fit is what every method returns.
type Fit struct {
	Model      *Model
	Stop       Stop
	Iterations int
	// History is the quantity that the method watches, after each iteration.
	History []float64
}
