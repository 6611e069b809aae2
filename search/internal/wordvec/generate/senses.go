package main

import (
	"slices"
	"strings"

	"cairn/search/internal/wordvec"
)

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
