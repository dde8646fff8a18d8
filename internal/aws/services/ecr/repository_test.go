package ecr_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecr"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

func TestImagesAreOnlyDeletedByForce(t *testing.T) {
	server := sandboxtest.Start(t, sandbox.Options{})
	berth := drive.Berth(t, t.TempDir(), server.URL)
	berth.Write("main.tf", `resource "aws_ecr_repository" "it" { name = "web" }`)
	berth.Apply()
	for _, tag := range []string{"older", "newer"} {
		if _, err := ecr.NewFromConfig(server.Config).PutImage(t.Context(),
			&ecr.PutImageInput{RepositoryName: new("web"), ImageManifest: &tag, ImageTag: &tag}); err != nil {
			t.Fatal(err)
		}
		berth.Says(1, "destroy -auto-approve", "still holds images", "force_delete")
	}
	berth.Write("main.tf", `
resource "aws_ecr_repository" "it" {
  name         = "web"
  force_delete = true
}
data "aws_ecr_repository" "it" { name = "web" }
output "tag" { value = one(data.aws_ecr_repository.it.most_recent_image_tags) }`)
	berth.Says(0, "apply -auto-approve", `tag = "newer"`)
	berth.Apply("-destroy")
	berth.Write("main.tf", `data "aws_ecr_repository" "it" { name = "web" }`)
	berth.Says(1, "plan", "there is no repository web")
}
