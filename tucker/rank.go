package tucker

import (
	"fmt"

	"github.com/tensift/tensift/tensor"
)

// CheckRank refuses a shape of fewer than two axes, and a rank that does not fit it.
func CheckRank(shape, rank []int) error {
	if err := tensor.CheckShape(shape); err != nil {
		return err
	}
	if len(shape) < 2 || len(rank) != len(shape) {
		return fmt.Errorf("shape %v and rank %v need the same number of entries, at least 2", shape, rank)
	}
	for k, r := range rank {
		if r < 1 || r > shape[k] {
			return fmt.Errorf("rank %d for axis %d is not between 1 and its length, %d", r, k, shape[k])
		}
	}
	return nil
}
