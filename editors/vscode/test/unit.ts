import "./unit/install";
import "./unit/libtest";
import "./unit/pictures";
import "./unit/roots";
import "./unit/tree";
