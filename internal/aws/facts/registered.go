package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"berth/internal/aws/attr"
	"berth/internal/aws/link"
	"berth/internal/aws/services/ecs"
	"berth/internal/aws/services/ecs/containers"
	"berth/internal/aws/spell"
	"berth/internal/provider/relate"
)

// A revision, and all that its tasks need to start, goes only once its services have left it. Until then it is the way back.

const runsItUntilThen = "whose running tasks need it until then"

// supportTypes are the types whose objects a revision's tasks may need.
var supportTypes = []string{
	"aws_iam_role", "aws_iam_role_policy", "aws_iam_role_policy_attachment", "aws_iam_policy", "aws_cloudwatch_log_group",
	"aws_ssm_parameter", "aws_secretsmanager_secret", "aws_secretsmanager_secret_version",
}

// servicesOn lists the services that are set to a task definition's revision, or still have tasks of it.
func servicesOn(before *relate.World, task *relate.Object) objects {
	own := revisionOf(task)
	candidates := before.Users(task, link.ServiceFamily)
	if task.Deposed != "" {
		candidates = before.OfType(link.Services...)
	}
	return slices.DeleteFunc(candidates, func(service *relate.Object) bool {
		history := historyOf(service)
		followsFamily := history.Runs == "" && task.Deposed == ""
		return spell.Region(service) != spell.Region(task) || !followsFamily && history.Runs != own && history.Serving != own
	})
}

// stopsFirst reports whether a service's tasks are stopped before anything that they need can go.
func stopsFirst(service *relate.Object) bool {
	return service.Action == relate.Delete || service.Action == relate.Replace && !service.CreateFirst
}

// keepRunningRevisions has each old revision outlast the tasks that run it.
func (d draft) keepRunningRevisions() {
	for _, task := range d.before.WithDeposed(link.TaskDefinitions...) {
		if !going(task) || attr.Of(task).Get("skip_destroy").True() {
			continue
		}
		for _, service := range slices.DeleteFunc(servicesOn(d.before, task), stopsFirst) {
			leaves := d.leaves(service, revisionOf(task))
			switch {
			case leaves && (task.Deposed != "" || d.CreateFirst(task, "")):
				d.Outlast(task, service, runsItUntilThen)
			case leaves:
				d.Forget(task, fmt.Sprintf("%s stays registered, because %s runs it until its new tasks are healthy.", revisionOf(task), service.Addr))
			case task.Deposed != "":
				d.Postpone(task, "")
			default:
				d.Forget(task, fmt.Sprintf("%s stays registered, because %s goes on running it.", revisionOf(task), service.Addr))
			}
		}
	}
}

// leaves reports whether this plan deploys a service on another revision than the given one.
func (d draft) leaves(service *relate.Object, old ecs.TaskRef) bool {
	next := d.after.At(service.Addr)
	if next == nil || !next.Changing() || service.Ignores(revision.Argument) && next.Action == relate.Update {
		return false
	}
	r := d.releaseOf(service)
	planned := ecs.TaskRef(attr.Of(next).Get(revision.Argument).Text()).Short()
	moves := planned != ecs.TaskRef(attr.Of(service).Get(revision.Argument).Text()).Short()
	follows := r.followsNewest && r.task != nil && going(r.task)
	return follows || planned != old && (moves || r.Unproven)
}

// keepWhatTasksNeed has the roles, policies, log groups and secrets of the revision that runs outlast it.
func (d draft) keepWhatTasksNeed() {
	doomed := slices.DeleteFunc(d.before.WithDeposed(supportTypes...), func(o *relate.Object) bool { return staying(o) || d.keepsItsName(o) })
	if len(doomed) == 0 {
		return
	}
	for _, service := range slices.DeleteFunc(d.planned(link.Services...), stopsFirst) {
		r := d.releaseOf(service)
		running := cmp.Or(r.Serving, r.Runs)
		if running == "" || r.NeverHealthy || !runsTasks(service) {
			continue
		}
		// Where the revision that stays is the configured one, it is the user who takes away what it needs.
		configured := r.task != nil && staying(r.task) && running == revisionOf(r.task)
		leaves := d.leaves(service, running)
		for _, o := range neededBy(r.definition(running), doomed) {
			d.outlastTasks(o, service, leaves, !configured && (o.Deposed != "" || !isGrant(o) || d.losesItsRole(o, doomed)))
		}
	}
}

func (d draft) outlastTasks(o, service *relate.Object, leaves, mayWait bool) {
	switch {
	case !leaves && !mayWait:
	case o.Deposed == "" && !d.CreateFirst(o, "Running tasks need it, so the new one is made first."):
		d.Downtime(o, fmt.Sprintf("It is deleted while the tasks of %s still need it.", service.Addr))
	case leaves:
		d.Outlast(o, service, runsItUntilThen)
	default:
		d.Postpone(o, fmt.Sprintf("It is not deleted yet, because the revision that %s runs needs it.", service.Addr))
	}
}

// keepsItsName reports whether an object gives way to one of the same name, which cannot exist beside it.
func (d draft) keepsItsName(old *relate.Object) bool {
	identify := types()[old.Type].Identity
	if identify == nil {
		identify = func(o *relate.Object) string { return attr.Of(o).Get("name").Text() }
	}
	return slices.ContainsFunc(d.after.OfType(old.Type), func(next *relate.Object) bool {
		name := identify(next)
		// A grant whose role is known and whose own name is not may well keep it.
		return name != "" && name == identify(old) || name == "" && next.Addr == old.Addr && old.Deposed == "" && !namedAfresh(old, next)
	})
}

// namedAfresh reports whether a replacement whose name is not known yet is sure to have another.
func namedAfresh(old, next *relate.Object) bool {
	if isGrant(old) {
		role := attr.Of(next).Get("role")
		return role.Unknown() || spell.IAMName(role.Text()) != spell.IAMName(attr.Of(old).Get("role").Text())
	}
	return attr.Config(next).Get("name").Null()
}

func isGrant(o *relate.Object) bool { return slices.Contains(link.GrantRole.From, o.Type) }

func (d draft) losesItsRole(grant *relate.Object, doomed objects) bool {
	return slices.ContainsFunc(doomed, func(o *relate.Object) bool {
		return o.Type == "aws_iam_role" && spell.IAMName(attr.Of(o).Get("name").Text()) == spell.IAMName(attr.Of(grant).Get("role").Text())
	})
}

// neededBy picks the objects that a revision's tasks need. It goes by their values, since deposed objects have no links.
func neededBy(definition attr.Value, candidates objects) objects {
	roles := []string{spell.IAMName(definition.Get("execution_role_arn").Text()), spell.IAMName(definition.Get("task_role_arn").Text())}
	var logGroups, sources, policies []string
	for _, container := range containers.In(definition.Get(images.Argument).Value) {
		if container.LogConfiguration != nil {
			logGroups = append(logGroups, container.LogConfiguration.Options["awslogs-group"])
		}
		for _, secret := range container.Secrets {
			sources = append(sources, aws.ToString(secret.ValueFrom))
		}
	}
	among := func(names []string, name string) bool { return name != "" && slices.Contains(names, name) }
	for _, o := range candidates {
		if isGrant(o) && among(roles, spell.IAMName(attr.Of(o).Get("role").Text())) {
			policies = append(policies, attr.Of(o).Get("policy_arn").Text())
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(o *relate.Object) bool {
		name, arn := attr.Of(o).Get("name").Text(), attr.Of(o).Get("arn").Text()
		switch {
		case o.Type == "aws_iam_role":
			return !among(roles, spell.IAMName(name))
		case isGrant(o):
			return !among(roles, spell.IAMName(attr.Of(o).Get("role").Text()))
		case o.Type == "aws_iam_policy":
			return !among(policies, arn)
		case o.Type == "aws_cloudwatch_log_group":
			return !among(logGroups, name)
		}
		return !among(sources, name) &&
			!slices.ContainsFunc(sources, func(source string) bool { return arn != "" && (source == arn || strings.HasPrefix(source, arn+":")) })
	})
}
