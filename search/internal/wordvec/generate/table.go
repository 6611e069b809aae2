package main

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"cairn/search/internal/wordvec"
)

// vocabulary returns the stems that describe the most synsets, at most size of them, sorted.
func vocabulary(synsets []map[string]float32, size int) []string {
	count := make(map[string]int)
	for _, weights := range synsets {
		for stem := range weights {
			count[stem]++
		}
	}
	stems := slices.SortedFunc(maps.Keys(count), func(a, b string) int {
		return cmp.Or(count[b]-count[a], cmp.Compare(a, b))
	})
	return slices.Sorted(slices.Values(stems[:min(size, len(stems))]))
}

// occurrences has a row for each synset and a column for each stem.
func occurrences(synsets []map[string]float32, stems []string) sparse {
	x := make(sparse, len(synsets))
	for i, weights := range synsets {
		for _, stem := range slices.Sorted(maps.Keys(weights)) {
			if column, ok := slices.BinarySearch(stems, stem); ok {
				x[i] = append(x[i], cell{int32(column), weights[stem]})
			}
		}
	}
	return x
}

// associations says how much more often than by chance two stems describe the same synset: the
// positive pointwise mutual information of xᵀx, smoothed so that rare stems do not dominate.
func associations(x sparse, size int) sparse {
	const smoothing = 0.75
	m := x.transposed(size)
	sums, smoothed := make([]float64, size), make([]float64, size)
	together := make([]float32, size)
	var total float64
	for i, synsets := range m {
		for _, synset := range synsets {
			for _, c := range x[synset.column] {
				together[c.column] += synset.value * c.value
			}
		}
		m[i] = nil
		for j, count := range together {
			if count > 0 {
				m[i] = append(m[i], cell{int32(j), count})
				sums[i] += float64(count)
			}
		}
		clear(together)
		smoothed[i] = math.Pow(sums[i], smoothing)
		total += smoothed[i]
	}
	for i, row := range m {
		for j, c := range row {
			row[j].value = float32(math.Log(float64(c.value) * total / (sums[i] * smoothed[c.column])))
		}
		m[i] = slices.DeleteFunc(row, func(c cell) bool { return c.value <= 0 })
	}
	return m
}

// center removes what all rows share and makes each of unit length.
func center(table dense) {
	mean := make([]float64, len(table[0]))
	for _, row := range table {
		addScaled(mean, 1/float64(len(table)), row)
	}
	for _, row := range table {
		addScaled(row, -1, mean)
		scaleTo(row, 1)
	}
}

// rarityWeights weighs each stem from near 0, for the commonest in the glosses, to 1.
func rarityWeights(net *wordNet, stems []string) []float64 {
	const half = 0.001 // the share of all words at which a stem counts for half
	count := make(map[string]float64)
	var total float64
	for _, set := range net.synsets {
		for word := range wordvec.Words(set.gloss) {
			count[wordvec.Stem(word)]++
			total++
		}
	}
	weights := make([]float64, len(stems))
	for i, stem := range stems {
		weights[i] = half / (half + count[stem]/total)
	}
	return weights
}

// quantize rounds the table to signed bytes, using their whole range.
func quantize(table dense) []byte {
	var largest float64
	for _, row := range table {
		largest = max(largest, slices.Max(row), -slices.Min(row))
	}
	var data []byte
	for _, row := range table {
		for _, x := range row {
			data = append(data, byte(int8(math.Round(x*math.MaxInt8/largest))))
		}
	}
	return data
}

// senseVectors gives each stem the normalized sum of the synsets that it names, weighting its commonest senses most.
// Co-occurrence alone weighs a word's obscure senses like its everyday one.
func senseVectors(net *wordNet, stems []string, x sparse, table dense) dense {
	synsets := make(map[*synset][]cell, len(x))
	for i, set := range net.synsets {
		synsets[set] = x[i]
	}
	sums := newDense(len(table), len(table[0]))
	sense := make([]float64, len(table[0]))
	for _, senses := range net.senses {
		i, known := slices.BinarySearch(stems, wordvec.Stem(senses[0]))
		if !known || strings.Contains(senses[0], "_") {
			continue
		}
		for rank, key := range senses[1:] {
			clear(sense)
			for _, c := range synsets[net.byKey[key]] {
				addScaled(sense, float64(c.value), table[c.column])
			}
			scaleTo(sense, 1/float64(rank+1))
			addScaled(sums[i], 1, sense)
		}
	}
	for _, sum := range sums {
		scaleTo(sum, 1)
	}
	return sums
}
