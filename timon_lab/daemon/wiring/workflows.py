from timon_lab.daemon.workflows.operations import WorkflowOperations
from timon_lab.daemon.workflows.pipeline_operations import PipelineOperations
from timon_lab.daemon.workflows.run_operations import WorkflowRunOperations

from .parts import Groups

GROUPS: Groups = {
    PipelineOperations: lambda parts: PipelineOperations(parts.workflows.pipelines),
    WorkflowOperations: lambda parts: WorkflowOperations(parts.workflows, parts.hosting.root_dir),
    WorkflowRunOperations: lambda parts: WorkflowRunOperations(parts.workflows),
}
