// Generate computes the table of package wordvec from WordNet 3.0, and writes stems.txt and
// vectors.bin in the current folder. The same input gives the same table.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"strings"

	"cairn/search/internal/wordvec"
)

const vocabularySize = 24_000

func main() {
	dir := flag.String("wordnet", "/usr/share/wordnet", "the `folder` of WordNet's data files, as in Debian's wordnet-base")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*dir); err != nil {
		log.Fatal(err)
	}
}

func generate(dir string) error {
	net, err := readWordNet(dir)
	if err != nil {
		return err
	}
	synsets := make([]map[string]float32, len(net.synsets))
	for i, set := range net.synsets {
		synsets[i] = net.weights(set)
	}
	stems := vocabulary(synsets, vocabularySize)
	if len(stems) < vocabularySize {
		return errors.New(dir + " holds too few words to be the whole of WordNet")
	}
	x := occurrences(synsets, stems)
	table := associations(x, len(stems)).factor(wordvec.Dimensions)
	center(table)
	weights := rarityWeights(net, stems)
	for i, row := range table {
		scaleTo(row, weights[i])
	}
	for i, meaning := range senseVectors(net, stems, x, table) {
		addScaled(table[i], weights[i]/2, meaning)
		scaleTo(table[i], weights[i])
	}
	return errors.Join(
		os.WriteFile("stems.txt", []byte(strings.Join(stems, "\n")+"\n"), 0o600),
		os.WriteFile("vectors.bin", quantize(table), 0o600),
	)
}
