package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
)

type (
	// dense is a matrix kept row by row.
	dense [][]float64
	// sparse is a matrix of which each row lists only its non-zero cells.
	sparse [][]cell
	cell   struct {
		column int32
		value  float32
	}
)

func newDense(rows, columns int) dense {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}

// eachRow calls do for 0 to n-1 in parallel. One goroutine computes the whole of a row, so the
// result does not depend on scheduling.
func eachRow(n int, do func(i int)) {
	const workers = 8
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker * n / workers; i < (worker+1)*n/workers; i++ {
				do(i)
			}
		})
	}
	group.Wait()
}

// addScaled adds scale × row to sum.
func addScaled(sum []float64, scale float64, row []float64) {
	sum = sum[:len(row)]
	for i, x := range row {
		sum[i] += scale * x
	}
}

func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// scaleTo scales row to the given length, unless it is all zeros.
func scaleTo(row []float64, length float64) {
	if now := math.Sqrt(dot(row, row)); now > 0 {
		for i := range row {
			row[i] *= length / now
		}
	}
}

func (m sparse) transposed(columns int) sparse {
	t := make(sparse, columns)
	for i, row := range m {
		for _, c := range row {
			t[c.column] = append(t[c.column], cell{int32(i), c.value})
		}
	}
	return t
}

func (m sparse) times(other dense) dense {
	product := newDense(len(m), len(other[0]))
	eachRow(len(m), func(i int) {
		for _, c := range m[i] {
			addScaled(product[i], float64(c.value), other[c.column])
		}
	})
	return product
}

func (m dense) transposed() dense {
	t := newDense(len(m[0]), len(m))
	for i, row := range m {
		for j, x := range row {
			t[j][i] = x
		}
	}
	return t
}

// gram returns mᵀm.
func (m dense) gram() dense {
	columns := m.transposed()
	g := newDense(len(columns), len(columns))
	eachRow(len(columns), func(i int) {
		for j := range i + 1 {
			g[i][j] = dot(columns[i], columns[j])
			g[j][i] = g[i][j]
		}
	})
	return g
}

// orthonormal makes the columns of m orthonormal, in place, by Cholesky QR.
func (m dense) orthonormal() dense {
	l := m.gram()
	for i, row := range l {
		for j := range i {
			row[j] = (row[j] - dot(row[:j], l[j])) / l[j][j]
		}
		row[i] = math.Sqrt(row[i] - dot(row[:i], row))
	}
	eachRow(len(m), func(i int) {
		for j := range m[i] {
			m[i][j] = (m[i][j] - dot(m[i][:j], l[j])) / l[j][j]
		}
	})
	return m
}

// eigenvectors returns those of a symmetric positive definite matrix, largest first, each as long
// as its eigenvalue. It rotates pairs of rows, in place, until all are orthogonal (one-sided Jacobi).
func (m dense) eigenvectors() dense {
	for rotated := true; rotated; {
		rotated = false
		for i, a := range m {
			for _, b := range m[:i] {
				rotated = rotate(a, b) || rotated
			}
		}
	}
	slices.SortStableFunc(m, func(a, b []float64) int { return cmp.Compare(dot(b, b), dot(a, a)) })
	return m
}

// rotate makes a and b orthogonal, and reports whether they were not already.
func rotate(a, b []float64) bool {
	aa, bb, ab := dot(a, a), dot(b, b), dot(a, b)
	if !(ab*ab > 1e-18*aa*bb) {
		return false
	}
	sin, cos := math.Sincos(math.Atan(2*ab/(aa-bb)) / 2)
	for i := range a {
		a[i], b[i] = cos*a[i]+sin*b[i], cos*b[i]-sin*a[i]
	}
	return true
}

// factor returns the first left singular vectors of a square matrix, as columns, by a seeded,
// randomised decomposition. They are not scaled by their values, which ranks paraphrases worse.
func (m sparse) factor(rank int) dense {
	const spare, iterations = 10, 4
	random := rand.New(rand.NewPCG(1, 1))
	sketch := newDense(len(m), rank+spare)
	for _, row := range sketch {
		for j := range row {
			row[j] = random.NormFloat64()
		}
	}
	t := m.transposed(len(m))
	var basis dense
	for range iterations + 1 {
		basis = m.times(sketch).orthonormal()
		sketch = t.times(basis)
	}
	axes := sketch.gram().eigenvectors()[:rank]
	for _, axis := range axes {
		scaleTo(axis, 1)
	}
	result := newDense(len(m), rank)
	eachRow(len(m), func(i int) {
		for j, axis := range axes {
			result[i][j] = dot(basis[i], axis)
		}
	})
	return result
}
