package lambda_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"testing"
	"time"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
	"berth/test/peers"
)

const role = `
resource "aws_iam_role" "it" {
  name = "notify"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}
`

const zipped = role + `
resource "aws_lambda_function" "it" {
  function_name    = "notify"
  role             = aws_iam_role.it.arn
  filename         = "code.zip"
  source_code_hash = filebase64sha256("code.zip")
  handler          = "main.handle"
  runtime          = "python3.12"
  publish          = true
  environment {
    variables = { BUILD = filemd5("code.zip") }
  }
}
output "result" {
  value = "${aws_lambda_function.it.version} ${aws_lambda_function.it.code_sha256 == filebase64sha256("code.zip")}"
}
`

func archive(t *testing.T, code string) string {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	file, err := w.Create("main.py")
	if err == nil {
		_, err = file.Write([]byte(code))
	}
	if err := cmp.Or(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

func TestAnArchiveIsUploadedAndPublished(t *testing.T) {
	for name, endpoint := range map[string]func(*testing.T) string{
		// The lags are long enough for a call that does not wait to be refused.
		"sandbox": func(t *testing.T) string { return sandboxtest.Start(t, sandbox.Options{LagScale: 10}).URL },
		"moto":    func(t *testing.T) string { return peers.Moto(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			berth := drive.Berth(t, t.TempDir(), endpoint(t))
			berth.Write("main.tf", zipped)
			for _, version := range []string{"1", "2"} {
				berth.Write("code.zip", archive(t, "print("+version+")"))
				berth.Says(0, "apply -auto-approve", `result = "`+version+` true"`)
				berth.Quiet()
			}
		})
	}
}

func TestBadCodeIsNamed(t *testing.T) {
	t.Parallel()
	berth := drive.Berth(t, t.TempDir(), sandboxtest.Start(t, sandbox.Options{}).URL)
	berth.Write("main.tf", zipped)
	berth.Write("code.zip", "not an archive")
	berth.Says(1, "apply -auto-approve", "Could not unzip")
	berth.Write("main.tf", strings.Replace(zipped, `= "code.zip"`, `= "absent.zip"`, 1))
	berth.Says(1, "apply -auto-approve", "absent.zip", "cannot be read")
	berth.Write("main.tf", strings.Replace(zipped, `"python3.12"`, "null", 1))
	berth.Says(1, "validate", "needs both handler and runtime")
}

func TestPermissionsOfOneFunctionTakeTurns(t *testing.T) {
	t.Parallel()
	server := sandboxtest.Start(t, sandbox.Options{Latency: 20 * time.Millisecond})
	berth := drive.Berth(t, t.TempDir(), server.URL)
	berth.Write("code.zip", archive(t, "pass"))
	berth.Write("main.tf", zipped+`
resource "aws_lambda_permission" "it" {
  count         = 6
  function_name = count.index % 2 == 0 ? aws_lambda_function.it.arn : aws_lambda_function.it.function_name
  qualifier     = count.index == 5 ? aws_lambda_function.it.version : null
  statement_id  = "s${count.index}"
  action        = "lambda:InvokeFunction"
  principal     = "21098765432${count.index}"
}`)
	berth.Apply()
	var added []sandbox.Call
	for _, call := range server.Calls() {
		if call.Operation == "AddPermission" {
			added = append(added, call)
		}
	}
	if len(added) != 6 {
		t.Fatalf("six permissions took %d calls", len(added))
	}
	for i, call := range added[1:] {
		if call.Start.Before(added[i].End) {
			t.Errorf("a call began at %s, before the last ended at %s", call.Start, added[i].End)
		}
	}
	berth.Quiet()
	berth.Run("state", "rm", "aws_lambda_permission.it[5]")
	berth.Run("import", "aws_lambda_permission.it[5]", "notify:1/s5")
	berth.Quiet()
}

// Without lambda:ListTags or kms:Decrypt, GetFunction succeeds and leaves a part out.
func TestWhatLambdaWithholdsStaysOnRecord(t *testing.T) {
	t.Parallel()
	server := sandboxtest.Start(t, sandbox.Options{})
	berth := drive.Berth(t, t.TempDir(), server.URL)
	berth.Write("code.zip", archive(t, "pass"))
	berth.Write("main.tf", strings.Replace(zipped, `= "code.zip"`, `= "code.zip"
  tags = { Team = "web" }`, 1))
	berth.Apply()
	const refusal = `{"ErrorCode":"AccessDeniedException","Message":"No policy allows this."}`
	tags, variables := regexp.MustCompile(`"Tags":{.*?}`), regexp.MustCompile(`"Variables":{.*?}`)
	berth.Endpoint = server.Rewritten(t, func(answer string) string {
		return variables.ReplaceAllString(tags.ReplaceAllString(answer, `"TagsError":`+refusal), `"Error":`+refusal)
	})
	berth.Says(0, "plan -detailed-exitcode", "Cannot tell whether the function's tags", "Cannot tell whether the function's environment")
}
