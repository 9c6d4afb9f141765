"""Which protocol a task follows."""

from benczechmark.catalogue.spec import GenerateSpec, OfficialSpec, TaskSpec
from benczechmark.evaluation.protocols.base import Protocol
from benczechmark.evaluation.protocols.default import DefaultProtocol
from benczechmark.evaluation.protocols.generate import GenerateProtocol
from benczechmark.evaluation.protocols.official import OfficialProtocol

_PROTOCOLS: dict[type[TaskSpec], Protocol] = {
    TaskSpec: DefaultProtocol(),
    OfficialSpec: OfficialProtocol(),
    GenerateSpec: GenerateProtocol(),
}


def protocol_of(spec: TaskSpec) -> Protocol:
    return _PROTOCOLS[type(spec)]
