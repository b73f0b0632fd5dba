package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"github.com/tensift/tensift"
	"github.com/tensift/tensift/format"
)

// inputFlags adds the flags that say how to read a file.
func inputFlags(flags *pflag.FlagSet, o *format.Options) {
	flags.StringVar(&o.Var, "var", "", "the `NAME` of the array in a file that holds several: X, s.field, c{2}")
	listFlag(flags, &o.Shape, "shape", "the `SHAPE` of a raw binary file, in C order")
	flags.StringVar(&o.DType, "dtype", "", "the `TYPE` of a raw binary file, such as float32 or >u2")
	flags.StringSliceVar(&o.Axes, "axes", nil, "the `COLUMNS` of a long table that become axes")
	flags.StringVar(&o.Value, "value", "", "the `COLUMN` of a long table that holds the values")
	flags.StringVar(&o.Decimal, "decimal", "", "a table's decimal `MARK`, . or , where the table leaves it open")
	optionalFlag(flags, &o.HeaderRows, strconv.Atoi, "header-rows", "the `NUMBER` of a table's rows before its data (default: found)")
	optionalFlag(flags, &o.LabelColumns, strconv.Atoi, "label-columns", "the `NUMBER` of a table's first columns that hold labels (default: found)")
}

// listFlag adds a flag for whole numbers that commas separate.
func listFlag(flags *pflag.FlagSet, list *[]int, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*list, err = parseList(text, false)
		return err
	})
}

// rankFlag adds --rank, a list in which an entry may be "all".
func rankFlag(flags *pflag.FlagSet, rank *[]int, usage string) {
	flags.Func("rank", usage, func(text string) (err error) {
		*rank, err = parseList(text, true)
		return err
	})
}

func parseList(text string, allowAll bool) ([]int, error) {
	var list []int
	for field := range strings.SplitSeq(strings.Trim(text, "()[] "), ",") {
		field = strings.TrimSpace(field)
		number, err := strconv.Atoi(field)
		if allowAll && strings.EqualFold(field, "all") {
			number = tensift.All
		} else if err != nil || number < 0 {
			return nil, errors.New("want whole numbers with commas between them, such as 3,4,5")
		}
		list = append(list, number)
	}
	return list, nil
}

// optionalFlag adds a flag that sets a pointer only when it is given.
func optionalFlag[T any](flags *pflag.FlagSet, target **T, parse func(string) (T, error), name, usage string) {
	flags.Func(name, usage, func(text string) error {
		value, err := parse(text)
		if err != nil {
			return errors.New("want a number")
		}
		*target = &value
		return nil
	})
}

func parseFloat(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
