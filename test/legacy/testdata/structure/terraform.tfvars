enabled  = true
replicas = 5
ports    = [80, 443]

labels {
  tier  = "api"
  audit = false
}
