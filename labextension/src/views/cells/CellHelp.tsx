import { Button, Icon, IconButton } from '../common/buttons';
import { Problem, Spinner } from '../common/states';
import { Root } from '../Root';
import { useCatalogue, useServices, useStore } from '../services';
import { Answer } from './Answer';
import type { NotebookHelp } from './help';
import { AgentChoice, type CellProps, Question } from './Question';

/** All that Timon shows below one cell. */
export function CellHelp({ help, cellId, failed }: CellProps & { failed: boolean }) {
  const services = useServices();
  const form = useStore(help).forms[cellId];
  const { agents } = useCatalogue();
  const consultations = help.below(cellId);
  const answered = consultations.some(each => each.cell === cellId);
  const asking = !answered && form && (form.opened > 0 || agents.length === 0);
  return (
    <>
      {failed && !answered && !asking && <FixOffer help={help} cellId={cellId} />}
      {asking && (
        <div className="timon-cell-box">
          <Root services={services}>
            <div className="timon-cell-foot">
              {agents.length ? <Question help={help} cellId={cellId} /> : <NoAgent help={help} />}
              <IconButton icon="close" label="Close" onClick={() => help.closeForm(cellId)} />
            </div>
          </Root>
        </div>
      )}
      {consultations.map(each => (
        <div
          key={each.mission_id}
          className="timon-cell-box"
          role="region"
          aria-label={`${each.agent}'s answer`}
        >
          <Root services={services}>
            <Answer help={help} consultation={each} here={each.cell === cellId} failed={failed} />
          </Root>
        </div>
      ))}
    </>
  );
}

function FixOffer({ help, cellId }: CellProps) {
  const form = useStore(help).forms[cellId];
  return (
    <div className="timon timon-cell-offer">
      <div className="timon-row">
        <Button needs="missions:run" disabled={form?.busy} onClick={() => void help.ask(cellId, '')}>
          {form?.busy ? <Spinner /> : <Icon name="timon" />} Fix with agent
        </Button>
        <AgentChoice help={help} />
      </div>
      <Problem message={form?.error} />
    </div>
  );
}

function NoAgent({ help }: { help: NotebookHelp }) {
  return (
    <div className="timon-cell-none">
      <span>You have no agent to ask yet.</span>
      <Button look="primary" needs="agents:manage" autoFocus onClick={help.notebook.setUpAgent}>
        Set up an agent
      </Button>
    </div>
  );
}
