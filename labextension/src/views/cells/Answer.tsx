import { memo, useEffect, useRef } from 'react';

import { isRunning } from '../../api/catalogue';
import type { Consultation } from '../../api/generated';
import { TurnView } from '../chat/TurnView';
import { Button, Icon, IconButton, LinkButton } from '../common/buttons';
import { attempt, useCatalogue, useServices } from '../services';
import type { NotebookHelp } from './help';
import { ProposalView } from './ProposalView';
import { Question } from './Question';

/** The view around it is drawn again at each key that is typed in the notebook. */
const Turn = memo(TurnView);

interface AnswerProps {
  help: NotebookHelp;
  consultation: Consultation;
  /** False when its cell is gone. */
  here: boolean;
  failed: boolean;
}

export function Answer({ help, consultation, here, failed }: AnswerProps) {
  const { host } = useServices();
  const { mission_id, turn, cell } = consultation;
  const mission = useCatalogue().missions.find(each => each.id === mission_id);
  const agent = mission?.agent ?? consultation.agent;
  const shown = consultation.proposals.filter(each => each.status === 'open' || each.turn >= turn);
  const settled = !isRunning(mission) && shown.every(each => each.status !== 'open');
  const foot = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // The answer grows past the bottom of the window. A user who works elsewhere is not pulled back.
    const frame = requestAnimationFrame(() => {
      if (foot.current?.contains(document.activeElement)) foot.current.scrollIntoView({ block: 'nearest' });
    });
    return () => cancelAnimationFrame(frame);
  }, [shown.length, mission?.state]);
  return (
    <>
      <div className="timon-cell-corner">
        <LinkButton onClick={() => help.notebook.openChat(agent, mission_id)}>Open in chat</LinkButton>
        <IconButton
          icon="close"
          label="Close"
          onClick={() => attempt(host, () => help.dismiss(consultation))}
        />
      </div>
      <Turn agent={agent} missionId={mission_id} turn={turn} />
      {shown.map(each => (
        <ProposalView key={each.id} help={help} proposal={each} />
      ))}
      {here && (
        <div ref={foot} className="timon-cell-foot">
          <Question help={help} cellId={cell} agent={agent} />
          {failed && settled && (
            <Button onClick={() => void help.ask(cell, '', agent)}>
              <Icon name="timon" /> Fix with agent
            </Button>
          )}
        </div>
      )}
    </>
  );
}
