import { useCallback } from 'react';

import { Header } from '../common/Header';
import { useLive } from '../common/hooks';
import { TrashSection } from '../organisation/TrashSection';
import { useServices } from '../services';
import { BackupsSection } from './BackupsSection';

export function BackupsPage() {
  const { client } = useServices();
  const { value: retention } = useLive(useCallback(() => client.call('backup.retention', {}), [client]));
  return (
    <>
      <Header title="Backups and trash" />
      <div className="timon-body">
        <div className="timon-page">
          <BackupsSection retention={retention} />
          <TrashSection mostDays={retention?.trash_days ?? null} />
        </div>
      </div>
    </>
  );
}
