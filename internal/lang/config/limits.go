package config

// The limits on what loads, beside those of package nesting.
const (
	MaxFileSize    = 32 << 20 // Bytes in one file.
	MaxModuleDepth = 64       // Module calls within module calls.
	MaxModules     = 50_000   // Module calls in the whole tree.
)
