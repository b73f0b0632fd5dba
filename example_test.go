package tensift_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tensift/tensift"
	"github.com/tensift/tensift/synth"
	"github.com/tensift/tensift/tensor"
)

// With no options, Fit finds the rank and the outliers, and says whether it worked.
func ExampleFit() {
	x, err := synth.Planted{Shape: []int{80, 90, 100}, Rank: []int{2, 3, 4}, Outliers: 0.3}.Generate()
	if err != nil {
		log.Fatal(err)
	}
	result, err := tensift.Fit(context.Background(), x, tensift.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at rank %v, with %.0f%% outliers\n", result.Verdict, result.Rank, 100*result.OutlierShare)
	// Output: recovered at rank [2 3 4], with 30% outliers
}

// A slice becomes a tensor without a copy. The parts are computed when they are read.
func ExampleFit_slice() {
	table := tensor.New[float32](20, 20)
	for i := range table.Data {
		table.Data[i] = float32((i/20 + 1) * (i%20 + 1))
	}
	table.Data[6*20+7] = 999 // 7 × 8

	ctx := context.Background()
	result, err := tensift.Fit(ctx, table, tensift.Options{Rank: []int{1}})
	if err != nil {
		log.Fatal(err)
	}
	low, err := tensor.Load(ctx, result.LowRank())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("7 × 8 = %.0f\n", low.At(6, 7))
	// Output: 7 × 8 = 56
}

// Apply puts new samples through a fitted model.
func ExampleApply() {
	ctx := context.Background()
	problem, err := synth.Planted{Shape: []int{60, 40, 50}, Rank: []int{3, 3, 3}, Outliers: 0.1}.Generate()
	if err != nil {
		log.Fatal(err)
	}
	x, err := tensor.Load(ctx, problem)
	if err != nil {
		log.Fatal(err)
	}
	fitted, err := tensift.Fit(ctx, x.Pick(0, tensor.Count(58)), tensift.Options{})
	if err != nil {
		log.Fatal(err)
	}
	applied, err := tensift.Apply(ctx, fitted.Model, x.Pick(0, []int{58, 59}), tensift.Options{})
	if err != nil {
		log.Fatal(err)
	}
	coefficients := applied.Model.Coefficients()
	fmt.Printf("%s: %d samples with %d coefficients each\n", applied.Verdict, coefficients.Rows, coefficients.Cols)
	// Output: recovered: 2 samples with 3 coefficients each
}
