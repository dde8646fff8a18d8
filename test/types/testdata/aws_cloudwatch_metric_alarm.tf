# not on moto: moto does not speak CBOR, the protocol of the SDK for CloudWatch

resource "aws_cloudwatch_metric_alarm" "it" {
  alarm_name          = "web cpu"
  alarm_description   = var.step == 1 ? "The service is busy" : null
  comparison_operator = "GreaterThanThreshold"
  evaluation_periods  = 3
  datapoints_to_alarm = var.step
  threshold           = var.step == 1 ? 0 : 80.5
  namespace           = "AWS/ECS"
  metric_name         = "CPUUtilization"
  statistic           = "Average"
  period              = 60
  dimensions          = { ClusterName = "main", ServiceName = "web" }
  alarm_actions       = ["arn:aws:sns:us-west-2:123456789012:step-${var.step}"]
  tags                = { Team = "web", "Step${var.step}" = "yes" }
}

resource "aws_cloudwatch_metric_alarm" "math" {
  alarm_name          = "web errors"
  comparison_operator = "GreaterThanOrEqualToThreshold"
  evaluation_periods  = 2
  threshold           = 5
  treat_missing_data  = "notBreaching"

  metric_query {
    id          = "rate"
    expression  = "errors / ${60 * var.step}"
    label       = "Errors a second"
    return_data = true
  }

  metric_query {
    id = "errors"

    metric {
      namespace   = "AWS/ApplicationELB"
      metric_name = "HTTPCode_Target_5XX_Count"
      period      = 60 * var.step
      stat        = "Sum"
      dimensions  = { LoadBalancer = "app/web/0123456789abcdef" }
    }
  }
}

output "import_id" {
  value = aws_cloudwatch_metric_alarm.it.alarm_name
}
