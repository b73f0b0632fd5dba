package format

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tensift/tensift/tensor"
)

var nan = math.NaN()

func dense(shape []int, values ...float64) tensor.Source {
	return &tensor.Dense[float64]{Shape: shape, Data: values}
}

var matrices = map[string]string{
	"plain":      "1.5,-2,1300\n4,,6\n",
	"spaces":     "# saved by NumPy\n 1.5e0  -2 1300\n4 nan 6",
	"windows":    "\ufeffsep=;\r\na;b;c;\r\n1,5;−2;1.300;\r\n4;;6;\r\n;;;\r\n",
	"old mac":    "a\tb\tc\r1.5\t-2\t1,300\r4\tNA\t6\r",
	"titles":     "Flows in 2020,,,\nYear,2020,,\n,,,\nsite,a,b,c\n,m,m,m\n\"x,\ny\",1.5,-2,1300\nz,4,#N/A,6\nTotal,5.5,-2,1306\n",
	"pandas":     ",0,1,2\n0,1.5,-2,1300\n1,4,,6\n",
	"no index":   "0,1,2\n1.5,-2,1300\n4,,6\n",
	"years":      "site,2019,2020,2021\nx,1.5,-2,1300\ny,4,,6\n",
	"R":          "\"a\" \"b\" \"c\"\n\"x\" 1.5 -2 1300\n\"y\" 4 NA 6\n",
	"only rows":  "x,1.5,-2,1300\ny,4,,6\n",
	"last label": "time,a,b,c,kind\n0,1.5,-2,1300,x\n1,4,,6,y\n",
}

func TestMatricesAsPeopleSaveThem(t *testing.T) {
	for name, content := range matrices {
		t.Run(name, func(t *testing.T) {
			agrees(t, open(t, create(t, "x.csv", content), Options{}).Source, dense([]int{2, 3}, 1.5, -2, 1300, 4, nan, 6))
		})
	}
	agrees(t, open(t, create(t, "x.csv", "1;2;3\n4;1.234;6\n"), Options{Decimal: ",", HeaderRows: new(1), LabelColumns: new(1)}).Source, dense([]int{1, 2}, 1234, 6))
}

func TestADecimalCommaAfterLabelsIsNoDelimiter(t *testing.T) {
	path := create(t, "x.csv", "site;day;flow\na;Mon;1,5\na;Tue;2,5\nb;Mon;3,5\nb;Tue;4,5\n")
	agrees(t, open(t, path, Options{Axes: []string{"site", "day"}, Value: "flow"}).Source, dense([]int{2, 2}, 1.5, 2.5, 3.5, 4.5))
	agrees(t, open(t, path, Options{}).Source, dense([]int{4, 1}, 1.5, 2.5, 3.5, 4.5))
}

func TestLongTextKeepsItsOrderAndLineNumbers(t *testing.T) {
	x := pattern(60000, 5)
	path := save(t, filepath.Join(t.TempDir(), "x.csv"), x, Meta{})
	agrees(t, open(t, path, Options{}).Source, x)
	content, err := os.ReadFile(path)
	must(t, err)
	_, err = Open(t.Context(), create(t, "x.csv", string(content)+"1,2,x,4,5\n"+string(content)+"y\n"), Options{})
	wantError(t, err, `line 60001: "x" in column 3`)
}

const longTable = "Counts\nStation;hour;note;flow\ns10;10;;1,5\n=s2;9;late;2\ns10;9;;3\n"

func TestLabelsComeBack(t *testing.T) {
	in := open(t, create(t, "x.csv", longTable), Options{Axes: []string{"station", "hour"}, Value: "flow"})
	agrees(t, in.Source, dense([]int{2, 2}, 2, nan, 3, 1.5))
	if !reflect.DeepEqual(in.Meta.Labels, [][]string{{"=s2", "s10"}, {"9", "10"}}) {
		t.Errorf("the labels are %q", in.Meta.Labels)
	}
	const labelled = "site,a,\"b,c\"\nx,1,NaN\n"
	for want, in := range map[string]*Input{
		"Station,hour,flow\n'=s2,9,2\ns10,9,3\ns10,10,1.5\n": in, labelled: open(t, create(t, "x.csv", labelled), Options{}),
	} {
		if got, _ := os.ReadFile(save(t, filepath.Join(t.TempDir(), "y.csv"), in.Source, in.Meta)); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

var tensors = []string{
	"# a comment\n1 1 2 1\n2 2 1 5\n2 2 1 -2\n",
	"0\t0\t1\t1\r\n1\t1\t0\t3\r\n",
	"3 2\n2 2 2\n1 1 2 1\n2 2 1 3\n",
	"sptensor\n3\n2 2 2\n2\n2 2 1 3\n1 1 2 1\n",
	"tensor\n3\n2 2 2\n0 0 0 3\n1\n0\n0\n0\n",
	"ktensor\n3\n2 2 2\n2\n1 3\nmatrix\n2\n2 2\n1 0\n0 1\nmatrix\n2\n2 2\n1 0\n0 1\nmatrix\n2\n2 2\n0 1\n1 0\n",
}

func TestTensorsAsText(t *testing.T) {
	for _, content := range tensors {
		agrees(t, open(t, create(t, "x.tns", content), Options{}).Source, dense([]int{2, 2, 2}, 0, 1, 0, 0, 0, 0, 3, 0))
	}
	got := []float64{nan, nan}
	huge := open(t, create(t, "x.tns", "100000 100000 100000 4\n"), Options{})
	if must(t, huge.Source.Gather(t.Context(), tensor.Scattered([]int{1e15 - 1, 5}, got))); !same(got, []float64{4, 0}) {
		t.Errorf("got %v", got)
	}
}

const enviHeader = "ENVI\ndescription = {lines = 9\n}\nsamples = 2\nLines= 1\nbands = 3\nheader offset = 1\ndata type = 12\nbyte order = 1\n" +
	"data ignore value = 6\nwavelength = {\n 400, 500,\n 600}\ninterleave = "

func TestCubesAndRawFiles(t *testing.T) {
	for interleave, stored := range map[string]string{"bip": "\x01\x02\x03\x04\x05\x06", "BIL": "\x01\x04\x02\x05\x03\x06", "bsq": "\x01\x04\x02\x05\x03\x06"} {
		data := create(t, "x.img", "?\x00"+strings.Join(strings.Split(stored, ""), "\x00"))
		header := strings.TrimSuffix(data, "img") + "hdr"
		must(t, os.WriteFile(header, []byte(enviHeader+interleave), 0o600))
		for _, path := range []string{data, header} {
			in := open(t, path, Options{})
			if agrees(t, in.Source, dense([]int{1, 2, 3}, 1, 2, 3, 4, 5, nan)); len(in.Paths()) != 2 || in.Meta.Labels[2][2] != "600" {
				t.Errorf("the files are %q and the labels %q", in.Paths(), in.Meta.Labels)
			}
		}
	}
	agrees(t, open(t, create(t, "x.bin", "\x01\x00\xff\xff"), Options{Shape: []int{2, 1}, DType: ">i2"}).Source, dense([]int{2, 1}, 256, -1))
}
