import type { Client } from '../../api/client';
import { download } from '../common/download';

/** Downloads a mission as a Markdown file. */
export async function exportMission(client: Client, missionId: string): Promise<void> {
  const { text, file_name } = await client.call('mission.export', { mission_id: missionId });
  download(file_name, text, 'text/markdown');
}
