import { type ReactNode, useLayoutEffect, useRef } from 'react';

interface FieldsProps {
  /** While a save is on its way that will close or reset the form, and would take later typing with it. */
  held: boolean;
  disabled?: boolean;
  children: ReactNode;
}

/** A form's fields. Holding them takes the keyboard away, so they get it back afterwards. */
export function Fields({ held, disabled = false, children }: FieldsProps) {
  const usedLast = useRef<HTMLElement>();
  useLayoutEffect(() => {
    if (!held && document.hasFocus() && document.activeElement === document.body)
      usedLast.current?.focus({ preventScroll: true });
  }, [held]);
  return (
    <fieldset
      className="timon-form"
      disabled={held || disabled}
      onFocus={event => (usedLast.current = event.target)}
    >
      {children}
    </fieldset>
  );
}
