// Command gen writes the assembly of package kernel. Each kernel is described once, on the vector type,
// and emitted for AVX2 and AVX-512. With -check it only reports stale files.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// groups maps the stem of each pair of generated files to the kernels in it.
var groups = map[string]func(v *vector){}

func main() {
	check := flag.Bool("check", false, "fail if a file is stale, and write nothing")
	flag.Parse()
	for stem, describe := range groups {
		assembly, stubs, err := generate(describe)
		if err != nil {
			log.Fatalf("%s: %v", stem, err)
		}
		for name, content := range map[string][]byte{stem + "_amd64.s": assembly, stem + "_amd64.go": stubs} {
			path := filepath.Join("..", name)
			if !*check {
				err = os.WriteFile(path, content, 0o644)
			} else if present, _ := os.ReadFile(path); !bytes.Equal(present, content) {
				err = fmt.Errorf("%s is stale: run go generate ./internal/kernel", name)
			}
			if err != nil {
				log.Fatal(err)
			}
		}
	}
}

func generate(describe func(v *vector)) (assembly, stubs []byte, err error) {
	ctx, table := build.NewContext(), new(bytes.Buffer)
	ctx.ConstraintExpr("!purego")
	for _, set := range []string{avx2, avx512} {
		describe(&vector{Context: ctx, set: set, size: 8, table: table, labels: new(int)})
	}
	file, err := ctx.Result()
	if err != nil {
		return nil, nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, nil, err
	}
	config := printer.Config{Name: "internal/kernel/gen", Pkg: "kernel"}
	if assembly, err = printer.NewGoAsm(config).Print(file); err != nil {
		return nil, nil, err
	}
	if err := checkAVX2(assembly); err != nil {
		return nil, nil, err
	}
	if stubs, err = printer.NewStubs(config).Print(file); err != nil {
		return nil, nil, err
	}
	stubs, err = format.Source(fmt.Appendf(stubs, "\nfunc init() {\n%s}\n", table))
	return assembly, stubs, err
}

// checkAVX2 catches what would pass every test on an AVX-512 machine: avo handing an AVX2 kernel a 17th register.
func checkAVX2(assembly []byte) error {
	beyond := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b|AVX512`)
	for function := range bytes.SplitSeq(assembly, []byte("// func ")) {
		name, _, _ := bytes.Cut(function, []byte("("))
		if bytes.HasSuffix(name, []byte(avx2)) && beyond.Match(function) {
			return fmt.Errorf("%s uses %s, which AVX2 lacks", name, beyond.Find(function))
		}
	}
	return nil
}
