import type { Team } from '../../api/generated';
import { Chooser } from '../common/Chooser';
import { Button } from '../common/buttons';
import { counted } from '../common/format';
import { PageLink } from '../common/PageLink';
import { Popover } from '../common/Popover';
import { useCatalogue } from '../services';

/** The agent's own teams come first. */
export function AddTeam({
  teams,
  own,
  onAdd
}: {
  teams: Team[];
  own: string[];
  onAdd: (team: Team) => void;
}) {
  if (!teams.length)
    return (
      <Button disabled title="There is no team yet.">
        Add team
      </Button>
    );
  const choices = teams
    .toSorted((a, b) => Number(own.includes(b.name)) - Number(own.includes(a.name)))
    .map(team => ({
      label: team.name,
      note: counted(team.agents.length, 'agent') + (own.includes(team.name) ? ', its own' : ''),
      choose: () => onAdd(team)
    }));
  return (
    <Popover label="Add team" className="timon-button" face="Add team">
      {close => <Chooser label="Search for a team" choices={choices} close={close} />}
    </Popover>
  );
}

export function TeamsNote({ teams }: { teams: string[] }) {
  const own = useCatalogue().teams.filter(team => teams.includes(team.name));

  return (
    <section className="timon-field" aria-label="Teams">
      <strong>Teams</strong>
      <div className="timon-actions">
        {own.map(({ id, name }) => (
          <PageLink key={id} page="roles" target={{ team: id }} otherwise={<span>{name}</span>}>
            {name}
          </PageLink>
        ))}
        {!own.length && (
          <PageLink page="roles" target={{}}>
            Manage teams
          </PageLink>
        )}
      </div>
      <p className="timon-hint">
        {own.length
          ? 'It messages only its teammates, its lead and the main orchestrator.'
          : 'It is in no team, so it may message any agent.'}
      </p>
    </section>
  );
}
