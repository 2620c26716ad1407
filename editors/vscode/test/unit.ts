import "./unit/pictures";
import "./unit/server";
import "./unit/tree";
