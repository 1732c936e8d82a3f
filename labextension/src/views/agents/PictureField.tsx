import type { ReactNode } from 'react';

import { Button } from '../common/buttons';
import { chooseFiles } from '../common/chooseFiles';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';

const PICTURE_BYTES = 2 * 1024 * 1024;
const TYPES = 'image/png,image/jpeg,image/gif,image/webp,image/avif';

/** A `data:` address for a new picture, null to clear it, and undefined to leave it. */
export type PictureChange = string | null | undefined;

export const base64Of = (address: string) => address.slice(address.indexOf(',') + 1);

async function addressOf(file: File): Promise<string> {
  if (file.size > PICTURE_BYTES)
    throw new Error(`${file.name} is over 2 MB. Scale it down: 256 pixels across is plenty.`);
  await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not a PNG, JPEG, GIF, WebP or AVIF image. Choose one that is.`);
  });
  const reader = new FileReader();
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

interface PictureFieldProps {
  face: ReactNode;
  /** Whether one is saved. */
  saved: boolean;
  change: PictureChange;
  onChange: (change: PictureChange) => void;
  hint: string;
}

export function PictureField({ face, saved, change, onChange, hint }: PictureFieldProps) {
  const task = useTask();
  const choose = async () => {
    const [file] = await chooseFiles(TYPES);
    if (file) onChange(await addressOf(file));
  };
  return (
    <div className="timon-picture" role="group" aria-label="Picture">
      {face}
      <div className="timon-field">
        <div className="timon-actions">
          <Button needs="agents:manage" onClick={() => task.run(choose)}>
            Choose a picture…
          </Button>
          {(change === undefined ? saved : change) && (
            <Button needs="agents:manage" onClick={() => onChange(saved ? null : undefined)}>
              Clear
            </Button>
          )}
        </div>
        <p className="timon-hint">{hint}</p>
        <Problem message={task.error} />
      </div>
    </div>
  );
}
