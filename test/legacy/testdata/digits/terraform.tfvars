"1st" = {
  b = "given"
}
