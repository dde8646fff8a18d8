variable "overridden" {
  default = true
}
