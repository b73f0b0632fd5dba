package kernel

// The portable products work on tiles of two by three, which is what sixteen registers allow.

func (p *Product) outerPortable() {
	p.clearUnlessAdding()
	pairs := p.M &^ 1
	for i := range p.M {
		c, k := p.C[i*p.LdC:][:p.N], 0
		if i < pairs {
			if k = p.K - p.K%3; i%2 == 0 {
				p.addTwoRows(i, k)
			}
		}
		for ; k+2 <= p.K; k += 2 {
			a0, a1 := p.A[i*p.ARow+k*p.ACol], p.A[i*p.ARow+(k+1)*p.ACol]
			b0, b1 := p.B[k*p.BRow:][:len(c)], p.B[(k+1)*p.BRow:][:len(c)]
			for j := range c {
				c[j] += a0*b0[j] + a1*b1[j]
			}
		}
		if k < p.K {
			a := p.A[i*p.ARow+k*p.ACol]
			for j, b := range p.B[k*p.BRow:][:len(c)] {
				c[j] += a * b
			}
		}
	}
}

// addTwoRows adds to rows i and i+1 of C, up to a depth that is a multiple of three.
func (p *Product) addTwoRows(i, depth int) {
	for k := 0; k < depth; k += 3 {
		a, next := p.A[i*p.ARow+k*p.ACol:], p.A[(i+1)*p.ARow+k*p.ACol:]
		addThreeToTwo(p.C[i*p.LdC:][:p.N], p.C[(i+1)*p.LdC:], p.B[k*p.BRow:], p.BRow,
			a[0], a[p.ACol], a[2*p.ACol], next[0], next[p.ACol], next[2*p.ACol])
	}
}

func addThreeToTwo(c, d, b []float64, stride int, c0, c1, c2, d0, d1, d2 float64) {
	d, b0, b1, b2 := d[:len(c)], b[:len(c)], b[stride:][:len(c)], b[2*stride:][:len(c)]
	for j := range c {
		x, y, z := b0[j], b1[j], b2[j]
		c[j] = c[j] + c0*x + c1*y + c2*z
		d[j] = d[j] + d0*x + d1*y + d2*z
	}
}

func (p *Product) innerPortable() {
	rows, cols := p.M&^1, p.N-p.N%3
	for i := 0; i < rows; i += 2 {
		for j := 0; j < cols; j += 3 {
			addDots(p.C[i*p.LdC+j:], p.C[(i+1)*p.LdC+j:], p.A[i*p.ARow:][:p.K], p.A[(i+1)*p.ARow:], p.B[j*p.BCol:], p.BCol)
		}
	}
	for i := range p.M {
		from := cols
		if i == rows {
			from = 0
		}
		for j := from; j < p.N; j++ {
			p.C[i*p.LdC+j] += Dot(p.A[i*p.ARow:][:p.K], p.B[j*p.BCol:])
		}
	}
}

// addDots adds the dot products of x, and of y, with three lines of b to the first three entries of c, and of d.
func addDots(c, d, x, y, b []float64, stride int) {
	y, b0, b1, b2 := y[:len(x)], b[:len(x)], b[stride:][:len(x)], b[2*stride:][:len(x)]
	c0, c1, c2, d0, d1, d2 := c[0], c[1], c[2], d[0], d[1], d[2]
	for k, u := range x {
		v := y[k]
		c0, d0 = c0+u*b0[k], d0+v*b0[k]
		c1, d1 = c1+u*b1[k], d1+v*b1[k]
		c2, d2 = c2+u*b2[k], d2+v*b2[k]
	}
	c[0], c[1], c[2], d[0], d[1], d[2] = c0, c1, c2, d0, d1, d2
}
