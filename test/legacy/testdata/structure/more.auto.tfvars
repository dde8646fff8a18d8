"labels" = {
  owner = "ops"
}
