package addr

// FromOld gives today's form of a name from Terraform 0.11, where one could start with a digit.
func FromOld(name string) string {
	if name != "" && '0' <= name[0] && name[0] <= '9' {
		return "_" + name
	}
	return name
}
