package claude

var MeasureIndex = measureIndex
