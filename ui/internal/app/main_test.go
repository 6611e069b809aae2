package app_test

import (
	"os"
	"testing"

	"cairn/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Isolated{M: m}.Run()) }
