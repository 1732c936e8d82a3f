import type { Client } from '../../api/client';

/** The browser reads the address only once the download starts. */
const KEPT_MS = 60_000;

/** Downloads a mission as a Markdown file. */
export async function exportMission(client: Client, missionId: string): Promise<void> {
  const { text, file_name } = await client.call('mission.export', { mission_id: missionId });
  const href = URL.createObjectURL(new Blob([text], { type: 'text/markdown' }));
  Object.assign(document.createElement('a'), { href, download: file_name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
