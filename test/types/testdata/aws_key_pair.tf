# not refreshed: public_key; a key pair never changes

resource "aws_key_pair" "it" {
  key_name_prefix = "ops-"
  public_key      = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHfRF1DBHNDYVzcAWgKxejopgzRj1Qo51XlJC5JoYTOH ops@example.com\n"
  tags            = { Team = "web", "Step${var.step}" = "yes" }
}

output "import_id" {
  value = aws_key_pair.it.key_name
}
