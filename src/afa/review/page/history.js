// Undo and redo, over values that are never changed in place.

export class History {
  #past = [];
  #future = [];
  #gesture = null;

  constructor(state) {
    this.state = state;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Changes of one `gesture`, such as a drag, are undone together. `where` says where the change can be seen. */
  change(state, where, gesture = null) {
    if (!gesture || gesture !== this.#gesture) this.#past.push({ state: this.state, where });
    [this.state, this.#gesture, this.#future] = [state, gesture, []];
  }

  undo() {
    return this.#move(this.#past, this.#future);
  }

  redo() {
    return this.#move(this.#future, this.#past);
  }

  #move(from, to) {
    const { state, where } = from.pop();
    to.push({ state: this.state, where });
    [this.state, this.#gesture] = [state, null];
    return where;
  }
}
