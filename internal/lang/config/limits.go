package config

// These limit what is loaded. Package nesting limits how deep a file may nest.
const (
	MaxFileSize    = 32 << 20 // Bytes in one file.
	MaxModuleDepth = 64       // Module calls within module calls.
	MaxModules     = 50_000   // Module calls in the whole tree.
)
